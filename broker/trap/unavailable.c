#include "broker/trap/unavailable.h"

#include "broker/report/notices.h"

Result handle_namespace(const Unavailable *unavailable, Call *call G_GNUC_UNUSED) {
    if (unavailable->sandbox_flag)
        notice_once("%s's own sandbox cannot start inside a run, which has no namespaces; switch it off with %s",
                    unavailable->agent, unavailable->sandbox_flag);
    else
        notice_once("a program was refused a namespace: another sandbox or a container cannot start inside a run; "
                    "switch its sandbox off (Chromium: --no-sandbox), or start it outside askfirst");
    return result_of(-EPERM);
}

/* Landlock does not see where such a socket sends to. The errno is that of a system that has them switched off. */
Result handle_ping_socket(const Unavailable *unavailable G_GNUC_UNUSED, Call *call G_GNUC_UNUSED) {
    notice_once("ping cannot work inside a run, since ICMP cannot be kept to the allowed hosts; try the host with "
                "curl or nc -z, or ping it outside askfirst");
    return result_of(-EACCES);
}

Result handle_mq_open(const Unavailable *unavailable G_GNUC_UNUSED, Call *call G_GNUC_UNUSED) {
    notice_once("POSIX message queues cannot be used inside a run; start the program that needs them outside askfirst");
    return result_of(-ENOSYS);
}
