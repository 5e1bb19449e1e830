<!DOCTYPE node PUBLIC "-//freedesktop//DTD D-BUS Object Introspection 1.0//EN"
  "http://www.freedesktop.org/standards/dbus/1.0/introspect.dtd">
<!--
  askfirstd serves this at /org/askfirst/Manager1, peer to peer and to its own user only, on the socket named "socket"
  in $XDG_RUNTIME_DIR/askfirst and in $XDG_STATE_HOME/askfirst. It is not on the session bus.

  Records are dictionaries. Readers ignore keys that they do not know; a key without a value is left out.
  Paths and targets (target, path, project, program, command, guard, label) and free text (reason, note) are
  NUL-terminated "ay", since they need not be UTF-8.
  Times (time, created, expires, started, used, since) are "x", microseconds since the epoch. Counts and
  pids are "x". A caller says which surface the user acted on with "by": command (the default), terminal or dialog.
  All else is "s". Failures are org.freedesktop.DBus.Error.Failed, with a message for a person.
-->
<node>
  <interface name="org.askfirst.Manager1">
    <!--
      id, run, agent, project, kind, target, path, program, summary, warning, created, expires, wider (ay, a target that
      may be offered as well), parents (aay, the programs above the one that asks, nearest first), diff (ay, the
      change to guarded files), others (aay, more targets that the answer covers), mask (ay, the target of the mask grant
      that the verdict allow-masked would store), subject (agent or command), has_commands (x, 1 if the run tells the two
      apart), command (what the agent ran), reason (what the run gave). The last two are the run's own text, and prove
      nothing. For wording a prompt: verb (delete, overwrite, upload and so on), narrow (ay, what the quick answer covers,
      if that is less than target), destination (ay, of a rename), node (ay, a device's path), arguments (ay, the
      program's command line, in a run that tells no commands apart).
    -->
    <method name="ListPending">
      <arg name="requests" type="aa{sv}" direction="out"/>
    </method>

    <!--
      verdict is allow or deny; scope is once, run, project or always. The options are by, and target: a narrower or
      wider one than the request's. It must cover the request's path, and an allow must not be wider than its guard.
      Where a listen request's path is localhost:PORT, that target keeps the port to this computer.
      A request that has mask also takes the verdict allow-masked, with no target: the run then reads stand-ins.
      A deny also takes the option note, which the run is told with the denial. It is cut after 300 characters.
    -->
    <method name="Answer">
      <arg name="request" type="s" direction="in"/>
      <arg name="verdict" type="s" direction="in"/>
      <arg name="scope" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!--
      The requests of the last day that ended without an allow, oldest first. They have the keys of ListPending but for
      expires, and also outcome (timeout, nobody or denied), ended (a time) and run_state (live or ended). Release 0.1.0
      lacks this method and the next.
    -->
    <method name="ListMissed">
      <arg name="requests" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Answer, for one of those and with a verdict that allows. It revokes the deny that the request was answered with.
      Answer itself never takes them, so that of two answers to one prompt the first wins.
    -->
    <method name="AllowMissed">
      <arg name="request" type="s" direction="in"/>
      <arg name="verdict" type="s" direction="in"/>
      <arg name="scope" type="s" direction="in"/>
      <arg name="options" type="a{sv}" direction="in"/>
    </method>

    <!-- id, agent, project, run, kind, target, scope, verdict, created, expires, by, used. An empty agent means all. -->
    <method name="ListGrants">
      <arg name="agent" type="s" direction="in"/>
      <arg name="grants" type="aa{sv}" direction="out"/>
    </method>

    <!--
      Takes a grant as listed, less id, created and used, with a canonical target and the caller's own by. A label is
      the target as the log should have it, without secrets.

      Of the grants for the same agent, project, run, kind and target, it revokes those that would not outlast it. One
      that says the very same stays in its place, and that one's id is returned. An allow also revokes the denies in its
      way that hold for one live run alone.

      Like Revoke, it holds in live runs once it returns, except in the runs that it names: the kernel was told at their
      launch to let them read the target.
    -->
    <method name="AddGrant">
      <arg name="grant" type="a{sv}" direction="in"/>
      <arg name="id" type="s" direction="out"/>
      <arg name="unaffected_runs" type="as" direction="out"/>
    </method>

    <!--
      AddGrant, with notes for the user: one sentence for each grant that it has replaced, and one if it has no effect
      because another already gives the same verdict. Release 0.1.0 lacks this method.
    -->
    <method name="PutGrant">
      <arg name="grant" type="a{sv}" direction="in"/>
      <arg name="id" type="s" direction="out"/>
      <arg name="unaffected_runs" type="as" direction="out"/>
      <arg name="notes" type="as" direction="out"/>
    </method>

    <!-- Takes by, and either id for one grant or agent for all of an agent's. -->
    <method name="Revoke">
      <arg name="which" type="a{sv}" direction="in"/>
      <arg name="unaffected_runs" type="as" direction="out"/>
      <arg name="count" type="u" direction="out"/>
    </method>

    <!--
      id, agent, project, command, pid, started, withheld (names of variables, separated by spaces), has_commands (x, 1
      if the run tells an agent from its commands)
    -->
    <method name="ListRuns">
      <arg name="runs" type="aa{sv}" direction="out"/>
    </method>

    <!-- Returns when the run has ended. -->
    <method name="StopRun">
      <arg name="run" type="s" direction="in"/>
    </method>

    <!--
      A page of entries, oldest first: id, time, event, agent, project, run, kind, target, path, verdict, scope, expires,
      by, request, grant, program, command, count, subject, method, reason, note, hash. An encrypted entry has sealed in
      place of project, target, path, program, command, method, reason and note; docs/audit.md gives its format.

      The query may have agent, project, run, event, kind, verdict and since; after, for only the entries after that
      id; and latest (x), to begin that many matches before the end. To go on, repeat it with the after that came back
      and without latest: at once if there is more, and else after Changed.
    -->
    <method name="ListLog">
      <arg name="query" type="a{sv}" direction="in"/>
      <arg name="entries" type="aa{sv}" direction="out"/>
      <arg name="after" type="s" direction="out"/>
      <arg name="more" type="b" direction="out"/>
    </method>

    <!--
      A page of the runs that the log knows, newest first. Each is its start entry (id, time, agent, project, run,
      command, or sealed) with ended, and with denials (x), the number of different things that it was denied, quiet
      denials aside. The query may have project, and before: to go on, repeat it with the before that came back.
      Release 0.1.0 lacks this method.
    -->
    <method name="ListLoggedRuns">
      <arg name="query" type="a{sv}" direction="in"/>
      <arg name="runs" type="aa{sv}" direction="out"/>
      <arg name="before" type="s" direction="out"/>
      <arg name="more" type="b" direction="out"/>
    </method>

    <!--
      Checks the hash chain, and that it leads through the option head, if that is given. Returns entries (x) and head
      ("ID:HASH"), or fails and names the first entry that is wrong. It takes some seconds for a million entries.
    -->
    <method name="VerifyLog">
      <arg name="options" type="a{sv}" direction="in"/>
      <arg name="result" type="a{sv}" direction="out"/>
    </method>

    <!-- Fails while entries cannot be written, as on a full disk, and says why. Release 0.1.0 lacks this method. -->
    <method name="CheckLogWritten"/>

    <!--
      The public key that new entries are sealed to, as 64 hex digits, or an empty string for none. Release 0.1.0 lacks
      these methods.
    -->
    <method name="GetLogKey">
      <arg name="key" type="s" direction="out"/>
    </method>
    <method name="SetLogKey">
      <arg name="key" type="s" direction="in"/>
    </method>

    <!--
      Fails if another program has locked the database, if any of its pages is damaged, if the log's hash chain is
      broken, or where CheckLogWritten does. It takes longer than VerifyLog. Release 0.1.0 lacks this method.
    -->
    <method name="CheckDatabase"/>

    <!-- Says that a person is looking, for as long as the connection lasts: requests wait, and are not denied at once. -->
    <method name="Watch"/>

    <!-- Requests, grants, runs or the log have changed. It comes at most 20 times a second. -->
    <signal name="Changed"/>
  </interface>
</node>
