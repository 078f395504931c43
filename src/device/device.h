/* Runs compiled exports on host arguments, through the real runtime, on the GPU or the emulator.

   Each step may be used for many of the next: open, load, plan, run. What a step returns lives until its
   arena ends, and must not outlive what it was made from. Failures are RUN_ERRORs. */
#ifndef BLASFUSE_DEVICE_DEVICE_H
#define BLASFUSE_DEVICE_DEVICE_H

#include "compiler.h"
#include "device/backend.h"
#include "device/world.h"
#include "reference/argument.h"

typedef enum DeviceKind { DEVICE_GPU, DEVICE_EMULATOR } DeviceKind;

typedef struct Device Device;
typedef struct DeviceLibrary DeviceLibrary;
typedef struct DevicePlan DevicePlan;

/* `prefix` is an install or a build tree: the folder that holds lib/ and include/. */
Device *device_open(Arena *arena, const char *prefix, DeviceKind kind, GError **error);

/* For one rank of a distributed run. With it, device_plan and device_run are collective. */
Device *device_open_in_world(Arena *arena, const char *prefix, DeviceKind kind, const World *world,
                             GError **error);

/* Collective, and before any plan. */
bool device_join_world(Arena *arena, Device *device, GError **error);

/* From now on, device_load keeps what it builds in `folder`, and looks there first. */
void device_use_cache(Device *device, const char *folder);

DeviceKind device_kind(const Device *device);

/* Such as "NVIDIA H100" or "the emulator". */
const char *device_name(const Device *device);

/* As a profile names it; without a tree. */
Tuning device_card(const Device *device);

/* The bytes a second at which a kernel reads an array far larger than the caches. */
bool device_measure_read_rate(Device *device, double *rate, GError **error);

/* Builds the generated text, with all its exports: with NVRTC, or with $CXX for the emulator; or its PTX,
   which the emulator interprets. Takes seconds.
   Several threads may call it at once, each with its own arena. */
DeviceLibrary *device_load(Arena *arena, Device *device, const Compilation *compilation, GError **error);

/* Overrides what the runtime would choose. */
typedef struct Forcing {
    unsigned layout;   /* one of the BF_FORCE_ flags, or 0 */
    bf_team_kind team; /* as --schedule would, but with no new build; BF_TEAM_RESIDENT overrides nothing */
} Forcing;

/* Reads only the arguments of the ports that are given at create. */
DevicePlan *device_plan(Arena *arena, DeviceLibrary *library, const Export *export, const Argument *arguments,
                        Forcing forcing, GError **error);

/* A plan with the same arguments and matrices as `like`, from any build of its export, and under the plan's
   settings among `knobs`. Its facts say whether those fit. */
DevicePlan *device_plan_again(Arena *arena, const DevicePlan *like, DeviceLibrary *library,
                              const Export *export, const Knobs *knobs, GError **error);

PlanFacts device_plan_facts(const DevicePlan *plan);
bool device_plan_feature(const DevicePlan *plan, const Feature *feature, double *value, GError **error);
bf_plan_description device_describe_plan(const DevicePlan *plan);
bf_sparse_description device_describe_sparse(const DevicePlan *plan, guint port);

/* Reads only the other arguments. On the emulator, a matrix has a gap after each column, and what its storage
   does not use is one too; a strided vector runs backwards, with gaps. The call fails with DEVICE_STRAY_WRITE
   if it changes a gap or a read-only array. */
DenseArray **device_run(Arena *arena, DevicePlan *plan, const Argument *arguments, GError **error);
enum { DEVICE_STRAY_WRITE = -1 };

/* The arguments of a call, kept on the device for `plan` and those made like it. Each call starts from the
   same inputs. */
typedef struct DeviceCall DeviceCall;
DeviceCall *device_stage_call(Arena *arena, const DevicePlan *plan, const Argument *arguments,
                              GError **error);

/* As device_run. Nothing is left of an earlier call's outputs. It gives its time too. */
DenseArray **device_run_staged(Arena *arena, DevicePlan *plan, const DeviceCall *call, double *seconds,
                               GError **error);

/* How many samples to take. Only the first warms up. */
typedef enum Care { CARE_FULL, CARE_CLOSE, CARE_BRIEF } Care;

/* The median time of a call. */
bool device_time(DevicePlan *plan, const DeviceCall *call, Care care, double *seconds, GError **error);

#endif
