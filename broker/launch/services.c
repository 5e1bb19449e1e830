#include "broker/launch/services.h"

#include "broker/fs/draft_review.h"
#include "broker/fs/git_links.h"
#include "broker/fs/resolv_conf.h"
#include "broker/kernel/kernel.h"

static bool init_listener(Listener *listener, GError **error) {
    listener->fd = -1;
    listener->own_fds = open("/proc/self/fd", O_PATH | O_CLOEXEC);
    if (listener->own_fds < 0)
        return fail_errno(error, "cannot open /proc/self/fd");

    listener->root = open("/", O_PATH | O_CLOEXEC);
    if (listener->root < 0)
        return fail_errno(error, "cannot open /");
    return true;
}

static void init_access(Access *access, const ServicesPlan *plan) {
    History *history = history_new(plan->subject, plan->policy, floor_ruleset(plan->floor));
    access->sources = (FactSources){
        .subject = plan->subject,
        .terminals = plan->terminals,
        .floor = plan->floor,
        .history = history,
        .known = known_new(history),
        .scratch_names = scratch_names_new(plan->link),
        .drafts = drafts_new(plan->no_ask),
        .own_secrets = own_secrets_new(),
    };
    access->claims = claims_new();
    access->uses = uses_new(plan->link);
}

static Asker make_asker(const ServicesPlan *plan, const Access *access) {
    return (Asker){
        .agent = plan->agent,
        .subject = plan->subject,
        .no_ask = plan->no_ask,
        .link = plan->link,
        .grants = plan->grants,
        .denials = denials_new(plan->link),
        .known = access->sources.known,
    };
}

static Files make_files(const ServicesPlan *plan, const Access *access) {
    return (Files){
        .access = access,
        .floor = plan->floor,
        .guards = policy_guards(plan->policy),
        .terminals = plan->terminals,
        .scratch_names = access->sources.scratch_names,
        .recorder = recorder_new(plan->run_id, plan->agent, plan->subject->project),
        .git_links = git_links_new(plan->agent, plan->subject),
        .opens_regular = kernel_opens_regular(),
        .resolv_conf = resolv_conf_status(),
    };
}

bool services_init(Services *services, const ServicesPlan *plan, GError **error) {
    if (!init_listener(&services->listener, error))
        return false;

    init_access(&services->access, plan);
    services->asker = make_asker(plan, &services->access);
    services->consent = (Consent){&services->access, &services->asker};
    services->files = make_files(plan, &services->access);
    services->files.review = draft_review_new(&services->listener, &services->files, &services->asker);
    services->network = network_make(&services->files, &services->asker, plan->asks_at_lookup);
    services->programs = (Programs){.access = &services->access, .caches = plan->caches};
    services->ipc = ipc_new();
    services->unavailable = (Unavailable){plan->agent, plan->sandbox_flag};
    services->prctls.browser = (Browser){&services->access, &services->asker};
    services->prctls.inside =
        (Inside){.access = &services->access, .asker = &services->asker, .recorder = services->files.recorder};

    Families families = {
        .files = &services->files,
        .network = &services->network,
        .programs = &services->programs,
        .ipc = services->ipc,
        .unavailable = &services->unavailable,
        .prctls = &services->prctls,
    };
    services->dispatcher = (Dispatcher){
        .families = families,
        .access = &services->access,
        .asker = &services->asker,
        .grants = plan->grants,
        .git_links = services->files.git_links,
        .review = services->files.review,
        .floor_lacks = floor_lacks(plan->floor),
    };
    return true;
}

bool services_protect(Services *services, const Policy *at_launch, GError **error) {
    services->access.sources.protected_inodes = protected_inodes_new(at_launch, error);
    return services->access.sources.protected_inodes != NULL;
}
