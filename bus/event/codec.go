package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	fastjson "github.com/goccy/go-json"
)

// Payloads lists an empty value of every payload that this build knows.
var Payloads = []Payload{
	&Plan{}, &Phase{}, &Notice{}, &Problem{}, &Restart{}, &Lost{}, &Abort{}, &End{},
	&Arm{}, &Armed{}, &Fault{}, &Close{}, &Census{},
	&Launch{}, &Started{}, &Launched{}, &Exited{}, &Stop{}, &Stopped{},
	&Read{}, &Reading{}, &Recovery{}, &Overdue{}, &Inventory{},
	&Ask{}, &Opinion{}, &Decide{}, &Verdict{}, &Report{}, &Reported{},
}

var payloadTypes = func() map[Type]reflect.Type {
	types := make(map[Type]reflect.Type, len(Payloads))
	for _, p := range Payloads {
		types[p.Type()] = reflect.TypeOf(p).Elem()
	}
	return types
}()

// Unknown is the payload of a type that this build does not know. Readers skip it.
type Unknown struct {
	json.RawMessage
}

// Type implements Payload.
func (*Unknown) Type() Type { return "unknown" }

// NewerError says that an event was written in a later format.
type NewerError struct {
	V int
}

func (e NewerError) Error() string {
	return fmt.Sprintf("it has format version %d and this soakctl reads up to version %d: use a newer soakctl", e.V, Version)
}

// Encode gives the event as one line of JSON, without the newline.
func Encode(e Event) ([]byte, error) { return json.Marshal(e) }

// ErrNotJSON marks a line that is not even JSON, as one that was cut short is not.
var ErrNotJSON = errors.New("not valid JSON")

// Decode reads one event. It keeps no reference to line.
func Decode(line []byte) (Event, error) {
	if e, ok := decodeAsEncoded(line); ok {
		return e, nil
	}
	return decodeAnyLayout(line)
}

// decodeAsEncoded is the fast path. Encode puts the type before the data, so the
// payload can be made first and the whole line read in one pass. Every other
// line, and the wording of every error, is left to decodeAnyLayout.
func decodeAsEncoded(line []byte) (e Event, ok bool) {
	envelope, _, hasData := bytes.Cut(line, []byte(`,"data":{`))
	_, name, _ := bytes.Cut(envelope, []byte(`"type":"`))
	name, _, _ = bytes.Cut(name, []byte(`"`))
	payload, known := payloadTypes[Type(name)]
	if !hasData || !known || bytes.Count(envelope, []byte("{")) != 1 {
		return Event{}, false
	}
	data := reflect.New(payload).Interface().(Payload)
	wire := struct {
		Event
		Data any `json:"data"`
	}{Data: data}
	if fastjson.Unmarshal(line, &wire) != nil || wire.V != Version || wire.Type != data.Type() || wire.Data != data {
		return Event{}, false
	}
	wire.Event.Data = data
	return wire.Event, true
}

func decodeAnyLayout(line []byte) (Event, error) {
	// A later format may have changed any field but this one.
	var version struct {
		V int `json:"v"`
	}
	if err := json.Unmarshal(line, &version); err != nil {
		return Event{}, describe(err, "")
	}
	if version.V > Version {
		return Event{}, NewerError{V: version.V}
	}
	var wire struct {
		Event
		Data json.RawMessage `json:"data"`
	}
	if err := json.Unmarshal(line, &wire); err != nil {
		return Event{}, describe(err, "")
	}
	e := wire.Event
	payload, known := payloadTypes[e.Type]
	switch {
	case e.V < 1 || e.Type == "":
		return Event{}, errors.New(`an event needs "v" and "type"`)
	case !known:
		e.Data = &Unknown{wire.Data}
		return e, nil
	case !bytes.HasPrefix(wire.Data, []byte("{")):
		return Event{}, fmt.Errorf(`a %s event needs an object as its "data"`, e.Type)
	}
	e.Data = reflect.New(payload).Interface().(Payload)
	if err := json.Unmarshal(wire.Data, e.Data); err != nil {
		return Event{}, describe(err, "data.")
	}
	return e, nil
}

// describe words a decoder's error for someone who has the line and not the Go types.
func describe(err error, within string) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%w: %w, at byte %d", ErrNotJSON, err, syntax.Offset)
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case !ok:
		return fmt.Errorf("%.200s", err.Error())
	case mismatch.Field == "":
		return fmt.Errorf("a JSON %.40s where an event's object is due", mismatch.Value)
	}
	// The decoder's path also has the names of embedded structs, which alone are capitalised.
	path := slices.DeleteFunc(strings.Split(mismatch.Field, "."), func(name string) bool { return name >= "A" && name < "a" })
	return fmt.Errorf("%s%s cannot be a JSON %.40s", within, strings.Join(path, "."), mismatch.Value)
}
