/* A co-simulation FMU for the tests, built with -DFMI=2 or -DFMI=3. It fails any call that the standard forbids.
 *
 * level' = gain * flow while the valve is open, and total' = pumps. `marker` is the number in a resource file.
 * `outflow` equals flow, and like every output is computed only in a step or at the end of initialisation.
 * Once flow is over 0.9, `fault` 1 crashes, 2 hangs, 3 gives an error, 4 a fatal one, 5 ends at once, 6 gives NaN,
 * and 7 ends after half a step.
 */
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FLOW, VALVE, PUMPS, GAIN, FAULT, LEVEL, TOTAL, HIGH, MARKER, INSTANCE_COUNT, OUTFLOW, VARIABLE_COUNT };
enum { OK, DISCARD = 2, ERROR, FATAL };
enum State { INSTANTIATED, INITIALISING, STEPPED, WRITTEN, ENDED };

#if FMI == 2
typedef int Boolean;
typedef void (*Logger)(void *, const char *, int, const char *, const char *, ...);
#define FAIL(status, ...) (tank->log(NULL, "tank", status, "error", __VA_ARGS__), status)
#define VALUE_COUNT
#else
typedef bool Boolean;
typedef void (*Logger)(void *, int, const char *, const char *);
static char text[200];
#define FAIL(status, ...) (snprintf(text, sizeof text, __VA_ARGS__), tank->log(NULL, status, "error", text), status)
#define VALUE_COUNT , size_t value_count
#endif
#define REQUIRE(condition) if (!(condition)) return FAIL(ERROR, "%s needs %s", __func__, #condition)

typedef struct { double values[VARIABLE_COUNT], time, stop; enum State state; Logger log; } Tank;

static int instance_count;

static Tank *create_tank(const char *token, const char *marker_path, Logger log) {
    FILE *file = fopen(marker_path, "r");
    Tank *tank = calloc(1, sizeof(Tank));
    if (strcmp(token, "tank-token") || !file || fscanf(file, "%lf", &tank->values[MARKER]) != 1) return NULL;
    fclose(file);
    tank->values[GAIN] = tank->values[VALVE] = 1;
    tank->values[INSTANCE_COUNT] = ++instance_count;
    tank->log = log;
    printf("{ what an FMU prints is no reply");
    fflush(stdout);
    return tank;
}

static int do_step(Tank *tank, double time, double size) {
    double *v = tank->values;
    bool is_last_step = false;
    REQUIRE(tank->state == STEPPED || tank->state == WRITTEN);
    REQUIRE(fabs(time - tank->time) < 1e-9 && size > 0 && time + size <= tank->stop);
    switch (v[FLOW] > 0.9 ? (int)v[FAULT] : 0) {
    case 1: abort();
    case 2: for (;;) pause();
    case 3: return FAIL(ERROR, "%s %d overflows at %.1f s", "tank", 7, time + size);
    case 4: return FAIL(FATAL, "unrecoverable state");
    case 5: tank->state = ENDED; return DISCARD;
    case 6: v[LEVEL] = NAN; break;
    case 7: size /= 2; is_last_step = true;
    }
    v[LEVEL] += size * v[GAIN] * v[FLOW] * v[VALVE];
    v[TOTAL] += v[PUMPS];
    v[OUTFLOW] = v[FLOW];
    v[HIGH] = v[LEVEL] > 1;
    tank->time += size;
    tank->state = is_last_step ? ENDED : STEPPED;
    return is_last_step ? DISCARD : OK;
}

static int enter_state(Tank *tank, enum State from, enum State to) {
    REQUIRE(tank->state == from);
    tank->state = to;
    tank->values[OUTFLOW] = tank->values[FLOW];
    return OK;
}

#define ACCESSORS(get, set, Type) \
    int get(Tank *tank, const unsigned *references, size_t count, Type *values VALUE_COUNT) { \
        REQUIRE(tank->state != INSTANTIATED && tank->state != WRITTEN); \
        for (size_t i = 0; i < count; i++) values[i] = tank->values[references[i]]; \
        return OK; \
    } \
    int set(Tank *tank, const unsigned *references, size_t count, const Type *values VALUE_COUNT) { \
        for (size_t i = 0; i < count; i++) { \
            REQUIRE(references[i] <= PUMPS || tank->state <= INITIALISING); \
            tank->values[references[i]] = values[i]; \
        } \
        if (tank->state == STEPPED) tank->state = WRITTEN; \
        return OK; \
    }

#if FMI == 2
ACCESSORS(fmi2GetReal, fmi2SetReal, double)
ACCESSORS(fmi2GetInteger, fmi2SetInteger, int)
ACCESSORS(fmi2GetBoolean, fmi2SetBoolean, Boolean)

Tank *fmi2Instantiate(const char *name, int type, const char *token, const char *uri, const Logger *callbacks,
                      Boolean visible, Boolean logging) {
    char path[4096], *end = path;
    if (type != 1 || strncmp(uri, "file:///", 8) || strchr(uri, ' ')) return NULL;
    for (uri += 7; *uri; uri++, end++) {
        *end = *uri;
        if (*uri == '%') sscanf(uri, "%%%2hhx", (unsigned char *)end), uri += 2;
    }
    strcpy(end, "/marker.txt");
    return create_tank(token, path, callbacks[0]);
}
int fmi2SetupExperiment(Tank *tank, Boolean has_tolerance, double tolerance, double start, Boolean has_stop,
                        double stop) {
    tank->time = start, tank->stop = stop;
    return OK;
}
int fmi2EnterInitializationMode(Tank *tank) { return enter_state(tank, INSTANTIATED, INITIALISING); }
int fmi2ExitInitializationMode(Tank *tank) { return enter_state(tank, INITIALISING, STEPPED); }
int fmi2DoStep(Tank *tank, double time, double size, Boolean no_rollback) { return do_step(tank, time, size); }
int fmi2GetBooleanStatus(Tank *tank, int kind, Boolean *value) { return *value = kind == 3 && tank->state == ENDED, OK; }
int fmi2GetRealStatus(Tank *tank, int kind, double *value) { return *value = kind == 2 ? tank->time : -1, OK; }
int fmi2Terminate(Tank *tank) { return enter_state(tank, STEPPED, ENDED); }
void fmi2FreeInstance(Tank *tank) { free(tank); }
#else
ACCESSORS(fmi3GetFloat64, fmi3SetFloat64, double)
ACCESSORS(fmi3GetFloat32, fmi3SetFloat32, float)
ACCESSORS(fmi3GetInt32, fmi3SetInt32, int)
ACCESSORS(fmi3GetUInt8, fmi3SetUInt8, unsigned char)
ACCESSORS(fmi3GetBoolean, fmi3SetBoolean, Boolean)

Tank *fmi3InstantiateCoSimulation(const char *name, const char *token, const char *resources, Boolean visible,
                                  Boolean logging, Boolean events, Boolean early, const unsigned *intermediate,
                                  size_t count, void *environment, Logger log, void *update) {
    char path[4096];
    snprintf(path, sizeof path, "%smarker.txt", resources);
    return create_tank(token, path, log);
}
int fmi3EnterInitializationMode(Tank *tank, Boolean has_tolerance, double tolerance, double start, Boolean has_stop,
                                double stop) {
    tank->time = start, tank->stop = stop;
    return enter_state(tank, INSTANTIATED, INITIALISING);
}
int fmi3ExitInitializationMode(Tank *tank) { return enter_state(tank, INITIALISING, STEPPED); }
int fmi3DoStep(Tank *tank, double time, double size, Boolean no_rollback, Boolean *event, Boolean *ended,
               Boolean *early, double *reached) {
    int status = do_step(tank, time, size);
    *event = *early = false, *ended = tank->state == ENDED, *reached = tank->time;
    return *ended ? OK : status;
}
int fmi3Terminate(Tank *tank) { return enter_state(tank, STEPPED, ENDED); }
void fmi3FreeInstance(Tank *tank) { free(tank); }
#endif
