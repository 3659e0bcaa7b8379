package event

import (
	"path"
	"slices"
	"strings"
)

// passwordFlag is a flag whose name does not show that it takes a password.
// Elsewhere the same letter is a port or a path, so it counts only after its program.
type passwordFlag struct {
	programs, flags []string
	// joined says that the password must follow the flag in the same word.
	joined bool
	// afterUser says that the value is USER:PASSWORD.
	afterUser bool
}

var passwordFlags = []passwordFlag{
	{programs: []string{"redis-cli", "redis-benchmark", "valkey-cli", "valkey-benchmark", "keydb-cli"}, flags: []string{"-a"}},
	{programs: []string{"mosquitto_pub", "mosquitto_sub", "mosquitto_rr", "mosquitto_ctrl", "sqlcmd"}, flags: []string{"-P"}},
	{programs: []string{"rabbitmqadmin", "mongosh", "mongo", "cqlsh", "sshpass"}, flags: []string{"-p"}},
	{programs: []string{"mysql", "mysqladmin", "mariadb", "mariadb-admin"}, flags: []string{"-p"}, joined: true},
	{programs: []string{"curl"}, flags: []string{"-u", "--user", "-U", "--proxy-user"}, afterUser: true},
}

// shortFlagSecrets finds the program anywhere among the words, as it may follow sudo, ssh or docker exec.
func shortFlagSecrets(words []string) (secrets []string) {
	for _, known := range passwordFlags {
		at := slices.IndexFunc(words, func(word string) bool { return slices.Contains(known.programs, path.Base(word)) })
		if at < 0 {
			continue
		}
		for _, flag := range known.flags {
			if password, found := known.value(flag, words[at+1:]); found {
				secrets = append(secrets, password)
			}
		}
	}
	return secrets
}

// value reads the flag's first use only: a later one belongs to the next program.
func (p passwordFlag) value(flag string, words []string) (string, bool) {
	for i, word := range words {
		value, found := strings.CutPrefix(word, flag)
		if !found || value != "" && strings.HasPrefix(flag, "--") {
			continue
		}
		if value == "" && !p.joined && i+1 < len(words) {
			value = words[i+1]
		}
		if p.afterUser {
			_, value, _ = strings.Cut(value, ":")
		}
		return value, value != ""
	}
	return "", false
}
