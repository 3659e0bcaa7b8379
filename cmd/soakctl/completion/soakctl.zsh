#compdef soakctl
# Completes soakctl in zsh. Where soakctl offers no word, zsh offers files.
_soakctl() {
  local -a offers
  offers=(${(f)"$(${~${(Q)words[1]}} __complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#offers )); then
    offers=("${(@)offers/$'\t'/:}")
    _describe soakctl offers
  else
    compset -P '--*='
    _files
  fi
}
# This file is either sourced, or loaded from fpath as the function itself.
if [[ $funcstack[1] == _soakctl ]]; then
  _soakctl "$@"
else
  compdef _soakctl soakctl
fi
