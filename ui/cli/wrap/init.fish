# Makes the names that `askfirst wrap` lists start their agents confined.

set --global __askfirst_wrappers $HOME/.local/share/askfirst/wrap/bin

# Scripts and programs such as env and timeout go by PATH. Inside a run, they are to find the real programs.
function __askfirst_put_first --on-event fish_prompt
    set --query ASKFIRST_RUN; and return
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

# config.fish is read after this file. An alias in it that names the program's path would go around the wrapper.
function __askfirst_replace_aliases --on-event fish_prompt
    functions --erase __askfirst_replace_aliases
    for name in $__askfirst_names
        if functions $name | string match --invert '#*' | string match --quiet "*/$name *"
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
