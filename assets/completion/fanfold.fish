# Completion for fanfold. In ~/.config/fish/config.fish: fanfold completion fish | source
function __fanfold_candidates
    set --local words (commandline --tokenize --cut-at-cursor --current-process)
    set --local typed (commandline --current-token)
    $words[1] completion fish -- $words[2..] "$typed" 2>/dev/null
end
complete --command fanfold --condition 'count (__fanfold_candidates) >/dev/null' --no-files --arguments '(__fanfold_candidates)'
