# Completes soakctl in fish. Where soakctl offers no word, fish offers files.
function __soakctl_ask
    set -l typed (commandline -opc)
    set -l last (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $typed[1])
    set -e typed[1]
    set -g __soakctl_offers ($program __complete $typed "$last" 2>/dev/null)
    set -q __soakctl_offers[1]
end
complete -c soakctl -n __soakctl_ask -f -k -a '$__soakctl_offers'
