#include "broker/kernel/locks.h"

Lock tables_lock;
Lock link_lock;
Lock workers_lock;
Lock children_lock;
SharedLock handover_lock;
