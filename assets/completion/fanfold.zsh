# Completion for fanfold. In ~/.zshrc, after compinit: eval "$(fanfold completion zsh)"
_fanfold() {
  local -a candidates
  candidates=(${(f)"$(${~words[1]} completion zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
compdef _fanfold fanfold
