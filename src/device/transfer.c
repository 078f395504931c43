#include "device/transfer.h"

#include <stdlib.h>
#include <string.h>

/* A gap reads as NaN, so using it spoils a result; and no arithmetic makes this NaN. */
enum { GAP_ROWS = 3, GAP_INCREMENT = -2, GAP_BYTE = 0xFF };

typedef enum Direction { TO_IMAGE, FROM_IMAGE } Direction;

/* Storage, as BLAS defines it. Rows and columns are those of the port's shape. */

static int64_t offset_of(const DeviceArray *array, int64_t row, int64_t column) {
    const int64_t rows = array->extent[0];
    switch (array->port->storage) {
    case STORAGE_PLAIN: return row + column * array->stride;
    case STORAGE_STRIDED: return (array->stride < 0 ? row - (rows - 1) : row) * array->stride;
    case STORAGE_PACKED:
        return row + column * (array->port->shape.below ? column + 1 : 2 * rows - column - 1) / 2;
    case STORAGE_BANDED: return MAX(array->band.above, 0) + row - column + column * array->stride;
    }
    g_assert_not_reached();
}

/* Sets the stride, and returns how many elements there is room for. */
static int64_t choose_layout(DeviceArray *array) {
    const bool has_gaps = array->device->kind == DEVICE_EMULATOR;
    int64_t rows = array->extent[0];
    switch (array->port->storage) {
    case STORAGE_STRIDED: array->stride = has_gaps ? GAP_INCREMENT : 1; return rows * llabs(array->stride);
    case STORAGE_PACKED: return rows * (rows + 1) / 2;
    case STORAGE_BANDED: rows = MAX(array->band.below, 0) + MAX(array->band.above, 0) + 1; break;
    case STORAGE_PLAIN: break;
    }
    array->stride = rows + (has_gaps && array->port->kind == BF_PARAMETER_MATRIX ? GAP_ROWS : 0);
    return array->stride * array->extent[1];
}

/* An image is what the device's memory holds, in the host's. */
static void move_elements(const DeviceArray *array, const DenseArray *logical, char *image,
                          Direction direction) {
    const size_t bytes = element_bytes(logical->type);
    for (int64_t column = 0; column < array->extent[1]; column++) {
        const Span rows = band_column(array->band, column, array->extent[0]);
        for (int64_t row = rows.first; row < rows.end; row++) {
            char *element =
                (char *)logical->elements + port_element_at(array->port, logical, row, column) * bytes;
            char *stored = image + offset_of(array, row, column) * bytes;
            memcpy(direction == TO_IMAGE ? stored : element, direction == TO_IMAGE ? element : stored, bytes);
        }
    }
}

static bool is_its_own_image(const DeviceArray *array) {
    const Port *port = array->port;
    return !port->is_rowmajor && !shape_is_banded(&port->shape) &&
           array->stride == (port->storage == STORAGE_STRIDED ? 1 : array->extent[0]);
}

/* A wide band may take far more room than the matrix does. */
static char *new_image(Arena *arena, const DeviceArray *array, GError **error) {
    const DenseArray *image =
        arena_adopt_dense(arena, dense_new(BF_BOOL, (int64_t)array->bytes + 1, 1, error));
    return image ? memset(image->elements, GAP_BYTE, array->bytes) : NULL;
}

static char *image_of(Arena *arena, const DeviceArray *array, const DenseArray *logical, GError **error) {
    char *image = new_image(arena, array, error);
    if (image)
        move_elements(array, logical, image, TO_IMAGE);
    return image;
}

/* Transfers */

static bool copy(const DeviceArray *array, void *to, const void *from, GError **error) {
    return array->bytes == 0 ||
           (to && from &&
            device_succeeded(array->device, array->device->backend->copy(to, from, array->bytes), error));
}

bool transfer_again(const DeviceArray *array, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    const void *image = is_its_own_image(array) ? array->original->elements
                                                : image_of(scratch, array, array->original, error);
    return copy(array, array->memory, image, error);
}

DeviceArray *transfer_to_device(Arena *arena, const Device *device, const Port *port, Band band,
                                const DenseArray *original, GError **error) {
    DeviceArray *array = ARENA_NEW(arena, DeviceArray, device, port, original, .band = band);
    port_shape_extents(port, original, array->extent);
    array->bytes = choose_layout(array) * element_bytes(original->type);
    array->memory = device_allocate(arena, device, array->bytes, error);
    return array->memory && transfer_again(array, error) ? array : NULL;
}

DenseArray *transfer_to_host(Arena *arena, const DeviceArray *array, GError **error) {
    g_autoptr(Arena) scratch = arena_create();
    DenseArray *result = arena_adopt_dense(arena, dense_copy(array->original, error));
    if (!result)
        return NULL;
    void *image = is_its_own_image(array) ? result->elements : new_image(scratch, array, error);
    if (!copy(array, image, array->memory, error))
        return NULL;
    if (!is_its_own_image(array))
        move_elements(array, result, image, FROM_IMAGE);
    return result;
}

static const char *forbidden_part(const Port *port) {
    if (!port->written)
        return "to the read-only";
    if (shape_is_banded(&port->shape))
        return "outside the stored part of";
    return port->storage == STORAGE_STRIDED ? "between the elements of"
           : port->is_rowmajor              ? "between the rows of"
                                            : "between the columns of";
}

bool transfer_check_untouched(const DeviceArray *array, GError **error) {
    if (array->device->kind != DEVICE_EMULATOR)
        return true;
    g_autoptr(Arena) scratch = arena_create();
    const DenseArray *allowed =
        array->port->written ? transfer_to_host(scratch, array, error) : array->original;
    const char *expected = allowed ? image_of(scratch, array, allowed, error) : NULL;
    char *found = expected ? new_image(scratch, array, error) : NULL;
    if (!found || !copy(array, found, array->memory, error))
        return false;
    if (memcmp(found, expected, array->bytes) == 0)
        return true;
    g_set_error(error, RUN_ERROR, DEVICE_STRAY_WRITE, "the generated code wrote %s %s",
                forbidden_part(array->port), array->port->name);
    return false;
}
