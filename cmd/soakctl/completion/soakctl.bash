# Completes soakctl in bash. Where soakctl offers no word, bash offers files.
_soakctl() {
  local typed word
  # COMP_WORDS has --gate=drift as three words, so the line is split afresh.
  read -ra typed <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == ' ' ]] && typed+=('')
  # bash replaces only $2, the end of the last word.
  local kept=${typed[${#typed[@]} - 1]%"$2"}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("${word#"$kept"}")
  done < <("${1/#\~\//$HOME/}" __complete "${typed[@]:1}" 2>/dev/null)
}
complete -o default -F _soakctl soakctl
