#include "broker/trap/ipc.h"

#include "broker/kernel/locks.h"
#include "broker/report/notices.h"

#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

typedef enum { IPC_MEMORY, IPC_SEMAPHORES, IPC_QUEUE, IPC_TYPES } IpcType;

struct Ipc {
    GHashTable *ids[IPC_TYPES]; /* of the run's objects */
    GHashTable *removed;        /* the IDs of segments that were removed, and last while they are attached */
};

/* The arguments of shmget, semget or msgget. */
typedef struct {
    IpcType type;
    key_t key;
    size_t size; /* in bytes or semaphores */
    int flags;
} Get;

/* Stands for an object that is not the run's, where an ID or a negative errno is returned. */
enum { FOREIGN = INT_MIN };

Ipc *ipc_new(void) {
    Ipc *ipc = g_new0(Ipc, 1);
    for (IpcType type = 0; type < IPC_TYPES; type++)
        ipc->ids[type] = g_hash_table_new(NULL, NULL);
    ipc->removed = g_hash_table_new(NULL, NULL);
    return ipc;
}

/* The calls that the broker makes itself */

static int object_get(const Get *get, int flags) {
    if (get->type == IPC_MEMORY)
        return negative_errno(shmget(get->key, get->size, flags));
    if (get->type == IPC_SEMAPHORES)
        return negative_errno(semget(get->key, (int)get->size, flags));
    return negative_errno(msgget(get->key, flags));
}

static int object_remove(IpcType type, int id) {
    if (type == IPC_MEMORY)
        return negative_errno(shmctl(id, IPC_RMID, NULL));
    if (type == IPC_SEMAPHORES)
        return negative_errno(semctl(id, 0, IPC_RMID));
    return negative_errno(msgctl(id, IPC_RMID, NULL));
}

static bool object_exists(IpcType type, int id) {
    int r;
    if (type == IPC_MEMORY)
        r = shmctl(id, IPC_STAT, &(struct shmid_ds){0});
    else if (type == IPC_SEMAPHORES)
        r = semctl(id, 0, GETVAL);
    else
        r = msgctl(id, IPC_STAT, &(struct msqid_ds){0});

    return r >= 0 || errno == EACCES;
}

/* Whose an object is. These need the tables' lock. */

/* A removed segment goes at its last detach, which the broker does not see. Somebody else may then get its ID. */
static gboolean segment_is_gone(gpointer id, gpointer value G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED) {
    struct shmid_ds status;
    return shmctl(GPOINTER_TO_INT(id), IPC_STAT, &status) < 0 || status.shm_cpid != getpid();
}

static bool is_own(const Ipc *ipc, IpcType type, int id) {
    gpointer key = GINT_TO_POINTER(id);
    if (g_hash_table_contains(ipc->ids[type], key))
        return true;
    if (type != IPC_MEMORY || !g_hash_table_contains(ipc->removed, key))
        return false;
    return !segment_is_gone(key, NULL, NULL);
}

/* The lock is held throughout, so that no other call finds a new object before it is known as the run's. */
static int get_own(Ipc *ipc, const Get *get) {
    HOLD_LOCK(&tables_lock);

    /* Only an exclusive creation tells a new object from one that was there. */
    if (get->key == IPC_PRIVATE || (get->flags & IPC_CREAT)) {
        int id = object_get(get, get->flags | IPC_CREAT | IPC_EXCL);
        if (id >= 0)
            g_hash_table_add(ipc->ids[get->type], GINT_TO_POINTER(id));
        if (id != -EEXIST || (get->flags & IPC_EXCL))
            return id;
    }

    int id = object_get(get, get->flags & ~IPC_CREAT);
    if (id >= 0 && !is_own(ipc, get->type, id))
        return FOREIGN;
    return id;
}

static int remove_own(Ipc *ipc, IpcType type, int id) {
    HOLD_LOCK(&tables_lock);
    if (!is_own(ipc, type, id))
        return FOREIGN;

    g_hash_table_remove(ipc->ids[type], GINT_TO_POINTER(id));
    int r = object_remove(type, id);

    if (type == IPC_MEMORY) {
        g_hash_table_add(ipc->removed, GINT_TO_POINTER(id));
        g_hash_table_foreach_remove(ipc->removed, segment_is_gone, NULL);
    }
    return r;
}

void ipc_remove_all(Ipc *ipc) {
    HOLD_LOCK(&tables_lock);
    for (IpcType type = 0; type < IPC_TYPES; type++) {
        GHashTableIter ids;
        gpointer id;
        g_hash_table_iter_init(&ids, ipc->ids[type]);
        while (g_hash_table_iter_next(&ids, &id, NULL))
            object_remove(type, GPOINTER_TO_INT(id));

        g_hash_table_remove_all(ipc->ids[type]);
    }
}

/* The handlers */

static Result refuse_foreign(void) {
    notice_once("a program was refused System V shared memory, semaphores or a queue from outside this run; start "
                "the programs that share them in one run");
    return result_of(-EACCES);
}

static Result refuse_id(IpcType type, int id) {
    if (!object_exists(type, id))
        return result_of(-EINVAL);
    return refuse_foreign();
}

static Result get_object(Ipc *ipc, const Get *get) {
    int id = get_own(ipc, get);
    if (id == FOREIGN)
        return refuse_foreign();

    /* Its owner outside has removed the object that was there a moment ago. */
    if (id == -ENOENT && (get->flags & IPC_CREAT))
        return result_again();
    return result_of(id);
}

/* Attaching and waiting have to happen in the caller. The ID is the first argument of each such call. */
static Result use_object(const Ipc *ipc, IpcType type, const Call *call) {
    int id = (int)call->args[0];

    lock_acquire(&tables_lock);
    bool is_runs = is_own(ipc, type, id);
    lock_release(&tables_lock);

    return is_runs ? result_continue() : refuse_id(type, id);
}

/* The other commands tell of all objects, or take an index into the kernel's table in place of an ID. */
static bool command_takes_id(IpcType type, int command) {
    if (command == IPC_RMID || command == IPC_SET || command == IPC_STAT)
        return true;
    if (type == IPC_MEMORY)
        return command == SHM_LOCK || command == SHM_UNLOCK;
    return type == IPC_SEMAPHORES && command >= GETPID && command <= SETALL;
}

static Result control_object(Ipc *ipc, IpcType type, const Call *call, int command) {
    if (!command_takes_id(type, command))
        return result_of(-EACCES);
    if (command != IPC_RMID)
        return use_object(ipc, type, call);

    int id = (int)call->args[0];
    int r = remove_own(ipc, type, id);
    return r == FOREIGN ? refuse_id(type, id) : result_of(r);
}

Result handle_shmget(Ipc *ipc, Call *call) {
    return get_object(ipc, &(Get){IPC_MEMORY, (key_t)call->args[0], call->args[1], (int)call->args[2]});
}

Result handle_semget(Ipc *ipc, Call *call) {
    return get_object(ipc, &(Get){IPC_SEMAPHORES, (key_t)call->args[0], call->args[1], (int)call->args[2]});
}

Result handle_msgget(Ipc *ipc, Call *call) {
    return get_object(ipc, &(Get){IPC_QUEUE, (key_t)call->args[0], 0, (int)call->args[1]});
}

Result handle_shmat(Ipc *ipc, Call *call) {
    return use_object(ipc, IPC_MEMORY, call);
}

Result handle_semop(Ipc *ipc, Call *call) {
    return use_object(ipc, IPC_SEMAPHORES, call);
}

Result handle_msgop(Ipc *ipc, Call *call) {
    return use_object(ipc, IPC_QUEUE, call);
}

Result handle_shmctl(Ipc *ipc, Call *call) {
    return control_object(ipc, IPC_MEMORY, call, (int)call->args[1]);
}

Result handle_semctl(Ipc *ipc, Call *call) {
    return control_object(ipc, IPC_SEMAPHORES, call, (int)call->args[2]);
}

Result handle_msgctl(Ipc *ipc, Call *call) {
    return control_object(ipc, IPC_QUEUE, call, (int)call->args[1]);
}
