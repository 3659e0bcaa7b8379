package event

import (
	"bytes"
	"errors"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"
)

// fill gives every field within v a value that is not its zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[netip.AddrPort]() {
			v.Set(reflect.ValueOf(netip.MustParseAddrPort("[::1]:5672")))
			return
		}
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0))
		fill(v.Index(1))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString("é <\"type\":\"end\",\"data\":{\\\n")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(0.1)
	case reflect.Int, reflect.Int64:
		v.SetInt(1<<31 - 1)
	case reflect.Uint64:
		v.SetUint(1<<64 - 1)
	}
}

func filledEvents() []Event {
	var events []Event
	for _, empty := range Payloads {
		payload := reflect.New(reflect.TypeOf(empty).Elem())
		fill(payload.Elem())
		events = append(events, Event{
			V: Version, Seq: 7, Run: "r", At: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), Elapsed: 1.5,
			Type: empty.Type(), Source: Sampler.On("host"), Data: payload.Interface().(Payload),
		})
	}
	return events
}

func encode(t testing.TB, e Event) []byte {
	t.Helper()
	line, err := Encode(e)
	if err != nil {
		t.Fatal(err)
	}
	return line
}

func TestEveryPayloadSurvivesBothDecoders(t *testing.T) {
	if len(payloadTypes) != len(Payloads) {
		t.Error("two payloads have the same type")
	}
	for _, want := range filledEvents() {
		line := encode(t, want)
		fast, ok := decodeAsEncoded(line)
		slow, err := decodeAnyLayout(line)
		clear(line)
		if !ok || !reflect.DeepEqual(fast, want) {
			t.Errorf("%s in one pass: %+v, %v", want.Type, fast.Data, ok)
		}
		if err != nil || !reflect.DeepEqual(slow, want) {
			t.Errorf("%s in any layout: %+v, %v", want.Type, slow.Data, err)
		}
	}
}

func TestDecodeTakesAnyLayout(t *testing.T) {
	for _, line := range []string{
		`{"data":{"name":"final"},"type":"phase","v":1}`,
		`{ "v": 1, "type": "phase", "data": { "name": "final" } }`,
		`{"v":1,"type":"phase","data":{"name":"final","later":[{"x":null}]},"later":1}`,
		`{"v":1,"later":{"type":"end","data":{}},"type":"phase","data":{"name":"final"}}`,
		`{"v":1,"type":"ph\u0061se","data":{"name":"final"}}`,
	} {
		if e, err := Decode([]byte(line)); err != nil || !reflect.DeepEqual(e.Data, &Phase{Name: PhaseFinal}) {
			t.Errorf("%s: %+v, %v", line, e.Data, err)
		}
	}
}

func TestAnUnknownTypeKeepsItsData(t *testing.T) {
	line := []byte(`{"v":1,"run":"r","at":"2026-01-02T03:04:05Z","elapsed":0,"type":"weather","source":"x","data":{"rain":[1]}}`)
	e, err := Decode(line)
	if _, unknown := e.Data.(*Unknown); err != nil || !unknown {
		t.Fatalf("%+v, %v", e, err)
	}
	if again := encode(t, e); !bytes.Equal(again, line) {
		t.Errorf("encoded again as %s", again)
	}
}

var refused = map[string]string{
	`{"v":2,"type":"phase","data":{}}`:                             "format version 2",
	`{"v":3,"at":17,"type":{}}`:                                    "format version 3",
	`{"type":"phase","data":{}}`:                                   `needs "v" and "type"`,
	`{"v":1,"type":"reading"}`:                                     `needs an object as its "data"`,
	`{"v":1,"type":"reading","data":null}`:                         `needs an object as its "data"`,
	`{"v":1,"type":"reading","x":{"y":1,"data":{}}}`:               `needs an object as its "data"`,
	`{"v":1,"type":"reading","data":{"clients":[{"fds":"7"}]}}`:    "data.clients.fds cannot be a JSON string",
	`{"v":1,"type":"reading","data":{"clients":[{"fds":1.5}]}}`:    "data.clients.fds cannot be a JSON number 1.5",
	`{"v":1,"type":"close","data":{"cycle":18446744073709551617}}`: "data.cycle cannot be",
	`{"v":1,"type":"close","data":{"cycle":9223372036854775808}}`:  "data.cycle cannot be",
	`{"v":1,"seq":18446744073709551617,"type":"close","data":{}}`:  "seq cannot be",
	`{"v":1,"elapsed":1e999,"type":"close","data":{}}`:             "elapsed cannot be",
	`{"v":1,"at":"noon","type":"close","data":{}}`:                 "noon",
	`[1]`: "a JSON array",
	`{"v":1,"type":"close","data":{"cycle":1}`:                               "not valid JSON",
	`{"v":1,"type":"close","data":{"cycle":01}}`:                             "not valid JSON",
	`{"v":1,"type":"close","data":{}}{"v":1,"type":"close","data":{}}`:       "not valid JSON",
	`{"v":1,"type":"close","data":{}}` + "\x00" + `"cycle":1}}`:              "not valid JSON",
	`{"v":1,"type":"close","data":{"x":` + strings.Repeat("[", 1<<20) + "}}": "not valid JSON",
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for line, want := range refused {
		_, err := Decode([]byte(line))
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrNotJSON) != (want == "not valid JSON") {
			t.Errorf("%.80q: got %v, want %q", line, err, want)
		}
	}
}

func TestALineCutAnywhereIsNotJSON(t *testing.T) {
	for _, e := range filledEvents() {
		line := encode(t, e)
		for n := range line {
			if _, err := Decode(line[:n]); !errors.Is(err, ErrNotJSON) {
				t.Fatalf("%s: %v", line[:n], err)
			}
		}
	}
}

// The fast path may decline a line, but never reads one otherwise than encoding/json.
func FuzzDecode(f *testing.F) {
	for _, e := range filledEvents() {
		f.Add(encode(f, e))
	}
	for line := range refused {
		f.Add([]byte(line[:min(len(line), 200)]))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		fast, ok := decodeAsEncoded(line)
		slow, err := decodeAnyLayout(line)
		if ok && (err != nil || !bytes.Equal(encode(t, fast), encode(t, slow))) {
			t.Fatalf("%q\nin one pass: %+v\notherwise: %+v, %v", line, fast.Data, slow.Data, err)
		}
	})
}
