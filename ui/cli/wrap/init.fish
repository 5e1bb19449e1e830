# Makes the names that `askfirst wrap` lists start their agents confined.

set --global __askfirst_wrappers $HOME/.local/share/askfirst/wrap/bin

# Scripts and programs such as env and timeout go by PATH. Inside a run, a wrapper starts the real program.
function __askfirst_put_first --on-event fish_prompt
    test -d $__askfirst_wrappers; or return
    test "$PATH[1]" = $__askfirst_wrappers; and return

    while set --local index (contains --index -- $__askfirst_wrappers $PATH)
        set --erase PATH[$index]
    end
    set --global --export PATH $__askfirst_wrappers $PATH
end

# A function holds even when nvm or the like has just put its own folder first on PATH.
function __askfirst_define --argument-names name
    function $name --inherit-variable name --description "Start $name confined"
        if test -x $__askfirst_wrappers/$name
            $__askfirst_wrappers/$name $argv
        else
            command $name $argv
        end
    end
end

# config.fish is read after this file. An alias in it that names a path or a package would go around the wrapper.
function __askfirst_replace_aliases --on-event fish_prompt
    functions --erase __askfirst_replace_aliases
    for name in $__askfirst_names
        set --local body (functions $name | string match --invert --regex '^(#|function )')
        set --local bare_name '(^|\s)'(string escape --style=regex -- $name)'(\s|;|$)'
        if string match --quiet "*/$name *" $body; or not string match --quiet --regex $bare_name $body
            __askfirst_define $name
        end
    end
end

__askfirst_put_first
set --global __askfirst_names
for __askfirst_wrapper in $__askfirst_wrappers/*
    set --append __askfirst_names (string replace --regex '.*/' '' -- $__askfirst_wrapper)
    __askfirst_define $__askfirst_names[-1]
end
set --erase __askfirst_wrapper
