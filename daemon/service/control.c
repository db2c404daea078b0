#include "service/control.h"

#include "report/json.h"
#include "report/log.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SCHEME "ipc://"

enum { MAX_DAEMONS = 256 }; /* that share a runtime folder */

/* Opening */

static const char *absolute_path_in(const char *variable)
{
    const char *path = getenv(variable);
    return path && *path == '/' ? path : NULL;
}

/* Anyone can make names in /tmp, so a folder that is already there must prove to be ours alone. */
static bool make_private_folder(const char *path, tpcd_error *error)
{
    struct stat status;
    if ((mkdir(path, S_IRWXU) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return TPCD_FAIL(error, "cannot make %s: %s", path, strerror(errno));
    return (S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            !(status.st_mode & (S_IRWXG | S_IRWXO))) ||
           TPCD_FAIL(error, "%s is not a folder of this user's alone", path);
}

static bool find_runtime_folder(text *folder, tpcd_error *error)
{
    const char *unit = absolute_path_in("RUNTIME_DIRECTORY"), *session = absolute_path_in("XDG_RUNTIME_DIR"),
               *temporary = absolute_path_in("TMPDIR");
    if (unit) {
        text_add(folder, "%.*s", (int)strcspn(unit, ":"), unit);
        return true;
    }
    if (session) {
        text_add(folder, "%s/tpcd", session);
        if (make_private_folder(folder->chars, error))
            return true;
        *folder = (text){0}; /* as after su, which keeps the other user's variable */
    }
    text_add(folder, "%s/tpcd-%u", temporary ? temporary : "/tmp", (unsigned)geteuid());
    return make_private_folder(folder->chars, error);
}

/* Takes the first name that no running daemon holds. */
static bool attach_in_runtime_folder(net_socket *socket, tpcd_error *error)
{
    text folder = {0};
    if (!find_runtime_folder(&folder, error))
        return false;
    if (folder.length + sizeof "/control-999" > sizeof((struct sockaddr_un){0}).sun_path)
        return TPCD_FAIL(error, "the path of %s is too long for a socket", folder.chars);
    for (unsigned number = 1; number <= MAX_DAEMONS && !socket->lock; number++) {
        text address = {0};
        text_add(&address, SCHEME "%s/control", folder.chars);
        if (number > 1)
            text_add(&address, "-%u", number);
        if (net_socket_attach(socket, address.chars, error))
            return true;
    }
    return false;
}

/* The file has its mode only after it is bound, so ZeroMQ checks each peer's user too. */
static bool admit_only_own_user(const net_socket *socket, tpcd_error *error)
{
    const uid_t users[] = {geteuid(), 0};
    for (size_t i = 0; i < TPCD_LENGTH(users); i++)
        if (zmq_setsockopt(socket->handle, ZMQ_IPC_FILTER_UID, &users[i], sizeof users[i]) != 0)
            return TPCD_FAIL(error, "ZeroMQ cannot check a peer's user: %s", zmq_strerror(zmq_errno()));
    return true;
}

static bool restrict_file(const char *address, tpcd_error *error)
{
    return chmod(address + strlen(SCHEME), S_IRUSR | S_IWUSR) == 0 ||
           TPCD_FAIL(error, "cannot restrict %s: %s", address, strerror(errno));
}

bool control_open(control *self, void *context, const char *address, tpcd_error *error)
{
    if (!*address)
        return true;
    net_socket *socket = &self->requests.socket;
    bool is_auto = strcmp(address, AUTOMATIC_ADDRESS) == 0;
    if (reply_socket_create(&self->requests, self->stage, context, error) &&
        admit_only_own_user(socket, error) &&
        (is_auto ? attach_in_runtime_folder(socket, error) : net_socket_attach(socket, address, error)) &&
        restrict_file(socket->address, error))
        return true;
    control_close(self);
    if (is_auto)
        log_warning("there is no control socket: %s; see control.address", error->message);
    return is_auto || TPCD_FAIL(error, "control.address: %s", error->message);
}

void control_close(control *self)
{
    reply_socket_close(&self->requests, self->stage);
}

const char *control_address(const control *self)
{
    return self->requests.socket.handle ? self->requests.socket.address : NULL;
}

/* The commands */

typedef struct {
    json_t *request;
    uint64_t ticket; /* the number of the reload or the save that it began */
    tpcd_error error;
} exchange;

/* Unpacks the request, which may have no member that the format does not name. */
static bool unpack(exchange *talk, const char *format, ...)
{
    json_error_t problem;
    va_list arguments;
    va_start(arguments, format);
    bool fits = json_vunpack_ex(talk->request, &problem, JSON_STRICT, format, arguments) == 0;
    va_end(arguments);
    return fits || TPCD_FAIL(&talk->error, "the request's members are wrong: %s", problem.text);
}

static bool set_paused(control *self, bool is_paused)
{
    if (self->stage->is_paused != is_paused)
        log_info("the input is %s", is_paused ? "paused" : "resumed");
    self->stage->is_paused = is_paused;
    return true;
}

static bool obey_status(control *self, exchange *talk)
{
    (void)self;
    return unpack(talk, "{}");
}

static bool obey_pause(control *self, exchange *talk)
{
    return unpack(talk, "{}") && set_paused(self, true);
}

static bool obey_resume(control *self, exchange *talk)
{
    return unpack(talk, "{}") && set_paused(self, false);
}

static bool obey_log_level(control *self, exchange *talk)
{
    (void)self;
    const char *name;
    if (!unpack(talk, "{ss}", "level", &name))
        return false;
    for (log_level level = 0; level < LOG_LEVELS; level++) {
        if (strcmp(name, log_level_names[level]) == 0) {
            log_set_least_level(level);
            return true;
        }
    }
    return TPCD_FAIL(&talk->error, "'%.60s' is no log level; it is debug, info, warning or error", name);
}

static bool obey_reload(control *self, exchange *talk)
{
    if (!unpack(talk, "{}"))
        return false;
    talk->ticket = reloader_ask(self->reloads);
    return true;
}

static bool obey_save(control *self, exchange *talk)
{
    const char *path;
    json_int_t frames, max_bytes;
    int only_bad = false;
    if (!unpack(talk, "{sssIsIs?b}", "path", &path, "frames", &frames, "max_bytes", &max_bytes, "bad",
                &only_bad))
        return false;
    if (frames < 1 || max_bytes < 1)
        return TPCD_FAIL(&talk->error, "frames and max_bytes must be at least 1");
    saving_order order = {.frames = (uint64_t)frames, .max_bytes = (uint64_t)max_bytes, .only_bad = only_bad};
    if (*path != '/' || snprintf(order.path, sizeof order.path, "%s", path) >= (int)sizeof order.path)
        return TPCD_FAIL(&talk->error, "the path must be absolute, and shorter than %zu bytes",
                         sizeof order.path);
    if (!saver_begin(self->saves, &order, &talk->error))
        return false;
    talk->ticket = self->saves->number;
    return true;
}

static bool obey_stop_save(control *self, exchange *talk)
{
    if (!unpack(talk, "{}"))
        return false;
    if (self->saves->state == SAVER_IDLE)
        return TPCD_FAIL(&talk->error, "no save is under way");
    saver_finish(self->saves);
    talk->ticket = self->saves->number;
    return true;
}

static bool obey(control *self, exchange *talk)
{
    static const struct {
        const char *name;
        bool (*obey)(control *self, exchange *talk);
    } commands[] = {{"status", obey_status},       {"pause", obey_pause},   {"resume", obey_resume},
                    {"log-level", obey_log_level}, {"reload", obey_reload}, {"save", obey_save},
                    {"stop-save", obey_stop_save}};
    const char *name = json_string_value(json_object_get(talk->request, "command"));
    if (!name)
        return TPCD_FAIL(&talk->error, "a request is a JSON object such as {\"command\": \"status\"}");
    for (size_t i = 0; i < TPCD_LENGTH(commands); i++) {
        if (strcmp(name, commands[i].name) == 0) {
            json_object_del(talk->request, "command");
            return commands[i].obey(self, talk);
        }
    }
    return TPCD_FAIL(&talk->error, "unknown command '%.60s'", name);
}

static json_t *make_reply(void *context, tpcd_span request)
{
    control *self = context;
    exchange talk = {.request =
                         json_loadb((const char *)request.bytes, request.size, JSON_REJECT_DUPLICATES, NULL)};
    bool obeyed = obey(self, &talk);
    json_decref(talk.request);
    if (!obeyed)
        return json_pack("{so}", "error", json_of_text(talk.error.message));
    json_t *reply = json_pack("{sbsssoso}", "paused", self->stage->is_paused, "log_level",
                              log_level_names[log_least_level()], "reload", reloader_to_json(self->reloads),
                              "save", saver_to_json(self->saves));
    if (talk.ticket)
        json_object_set_new(reply, "ticket", json_of_count(talk.ticket));
    return reply;
}

bool control_answer(control *self)
{
    return reply_socket_answer(&self->requests, make_reply, self);
}
