# A confined fish reads this after the user's own files.

functions --copy fish_prompt __askfirst_users_prompt

function __askfirst_set_status
    return $argv[1]
end

function fish_prompt
    set --local last $status
    printf '(askfirst) '
    __askfirst_set_status $last
    __askfirst_users_prompt
end
