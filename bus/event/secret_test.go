package event

import (
	"strings"
	"testing"
)

func TestASecretIsHiddenWholeHoweverItIsWritten(t *testing.T) {
	activity := func(name, value string) Client { return Client{Activity: map[string]string{name: value}} }
	command := func(words ...string) Client { return Client{Command: words} }
	for _, c := range []struct {
		secret string
		client Client
	}{
		{"hunter2", activity("command", `["./server","--api-key","hunter2"]`)},
		{"271828", activity("command", `["./server","--password",271828]`)},
		{"hunter2", activity("headers", `{"Authorization":"Token hunter2"}`)},
		{"hunter2", activity("headers", "Authorization: ApiKey hunter2\nAccept: visible")},
		{"hunter2", activity("headers", "Cookie: theme=dark; sid=hunter2")},
		{"correct horse", activity("body", `{"password":"correct horse","user":"visible"}`)},
		{"hunter2", command("sh", "-c", `PGPASSWORD='hunter2' psql visible`)},
		{"correct horse", command("sh", "-c", `serve --password "correct horse" visible`)},
		{"ab,hunter2", command("serve", "--password=ab,hunter2", "visible")},
		{"o'hunter2", command("serve", "redis://me:o'hunter2@visible")},
		{"hunter2", command("serve", "http://host/?token=hunter2&page=visible")},
		{"hunter2", command("/usr/bin/redis-cli", "-p", "visible", "-a", "hunter2", "CLIENT", "KILL")},
		{"hunter2", command("docker", "exec", "-p", "visible", "mysql", "-phunter2")},
		{"hunter2", command("sshpass", "-p", "hunter2", "ssh", "-p", "visible")},
		{"correct horse", command("sh", "-c", `mosquitto_sub -P 'correct horse' -p visible`)},
		{"hunter2", command("curl", "--user-agent", "a:visible", "--user", "me:hunter2")},
		{"hunter2", command("java", "-Dapi.key=hunter2", "visible")},
		{"hunter2", command("serve", "--dsn=app:hunter2@tcp(visible:3306)/orders")},
	} {
		plan := &Plan{Clients: []Client{c.client}}
		before, _ := Encode(Event{Data: plan})
		after, _ := Encode(Event{Data: plan.Public()})
		if strings.Contains(string(after), c.secret[len(c.secret)-5:]) || strings.Contains(string(before), "visible") != strings.Contains(string(after), "visible") {
			t.Errorf("%+v is published as %+v", c.client, plan.Public().Clients[0])
		}
		if got := NewRedactor(plan.Secrets()).Redact("refused: " + c.secret); got != "refused: ***" {
			t.Errorf("%+v: its output is quoted as %q", c.client, got)
		}
	}
}

func TestInheritedSecretsLeaveSettingsAlone(t *testing.T) {
	r := NewRedactor(InheritedSecrets([]string{"PGPASSWORD=hunter2", "TOKENIZERS_PARALLELISM=false", "PWD=/srv/app", "HOME=/home/me"}))
	if got := r.Redact("hunter2 false /srv/app /home/me"); got != "*** false /srv/app /home/me" {
		t.Errorf("got %q", got)
	}
}

func TestAShortFlagIsAPasswordOnlyForItsProgram(t *testing.T) {
	for _, words := range [][]string{{"./server", "-p", "8080", "-a", "all"}, {"mysql", "-p", "orders"}, {"curl", "-u", "someone"}, {"redis-cli", "-a"}} {
		if got := SecretsIn(words...); len(got) > 0 {
			t.Errorf("%q has the secrets %q", words, got)
		}
	}
}

func TestASecretIsHiddenInsideJSON(t *testing.T) {
	r := NewRedactor(SecretsIn("redis://me:gr%C3%BC%22n@host"))
	if got := r.Redact(`{"a":"grü\"n","b":"gr\u00fc\"n"}`); got != `{"a":"***","b":"***"}` {
		t.Errorf("got %s", got)
	}
}
