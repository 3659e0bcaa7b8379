package amqp_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/soakctl/soakctl/deploy/testbed"
	"github.com/soakctl/soakctl/launcher/load"
	"github.com/soakctl/soakctl/launcher/load/amqp"
	"github.com/soakctl/soakctl/launcher/load/loadtest"
)

type named struct{ Name string }

// manage calls the management API, and returns the names in its answer.
func manage(t *testing.T, rabbit testbed.Rabbit, method, path string) []named {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, rabbit.Management+"/api/"+path+"?disable_stats=true", nil)
	if err != nil {
		t.Fatal(err)
	}
	req.SetBasicAuth(rabbit.User, rabbit.Password)
	req.Close = true
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	var list []named
	if method == http.MethodGet {
		if err := json.NewDecoder(resp.Body).Decode(&list); err != nil {
			t.Fatal(err)
		}
	}
	return list
}

func TestAgainstRabbitMQ(t *testing.T) {
	rabbit := testbed.RabbitMQ(t)

	t.Run("every message comes back, and the queue goes", func(t *testing.T) {
		got := loadtest.Run(t, amqp.Driver, "url="+rabbit.URL, "cycles=500", "threads=4")
		if got.Published != 500 || *got.Consumed != 500 || got.Failed+*got.Lost+*got.Duplicated != 0 || got.EndToEnd == nil {
			t.Errorf("got %+v", got)
		}
		if left := manage(t, rabbit, http.MethodGet, "queues"); len(left) != 0 {
			t.Errorf("queues left: %v", left)
		}
	})

	t.Run("recovers from every fault and loses nothing", func(t *testing.T) {
		relay := loadtest.NewRelay(t, rabbit.Addr)
		a := loadtest.Start(t, amqp.Driver, "url="+rabbit.URLVia(relay.Addr), "rate=300", "threads=2", "timeout=2s")
		loadtest.Endure(t, a, relay, 2)
		loadtest.Recover(t, a, relay.Blackhole)
		loadtest.Recover(t, a, func() {
			dials := relay.Dials.Load()
			testbed.Eventually(t, "a close by the broker", func() bool {
				for _, c := range manage(t, rabbit, http.MethodGet, "connections") {
					manage(t, rabbit, http.MethodDelete, "connections/"+url.PathEscape(c.Name))
				}
				return relay.Dials.Load() > dials
			})
		})
		if got := loadtest.Stop(t, a); got.State != load.Stopped || *got.Lost != 0 || *got.Consumed < got.Published {
			t.Errorf("got %+v, %d lost", got, *got.Lost)
		}
	})

	t.Run("a queue of the user's keeps its settings, and a nack is an error", func(t *testing.T) {
		connection, err := amqp091.Dial(rabbit.URL)
		if err != nil {
			t.Fatal(err)
		}
		defer connection.Close()
		channel, err := connection.Channel()
		if err != nil {
			t.Fatal(err)
		}
		full := amqp091.Table{"x-max-length": 0, "x-overflow": "reject-publish"}
		if _, err := channel.QueueDeclare("full", true, false, false, false, full); err != nil {
			t.Fatal(err)
		}
		got := loadtest.Run(t, amqp.Driver, "url="+rabbit.URL, "cycles=5", "queue=full")
		if got.State != load.Failed || !strings.Contains(got.Error, "refused") {
			t.Errorf("got %+v", got)
		}
		if _, err := channel.QueueDeclarePassive("full", true, false, false, false, nil); err != nil {
			t.Errorf("the queue is gone: %v", err)
		}
	})

	t.Run("a wrong password is named and not shown", func(t *testing.T) {
		a, err := loadtest.Prepare(t, amqp.Driver, "url=amqp://nobody:sesame@"+rabbit.Addr)
		if err != nil {
			t.Fatal(err)
		}
		if err := a.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "password") || strings.Contains(err.Error(), "sesame") {
			t.Errorf("got %v", err)
		}
	})
}
