package event

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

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

// Decode reads one event. It keeps no reference to line.
func Decode(line []byte) (Event, error) {
	var wire struct {
		Event
		Data json.RawMessage `json:"data"`
	}
	err := fastjson.Unmarshal(line, &wire)
	e := wire.Event
	switch {
	case e.V > Version:
		return Event{}, NewerError{V: e.V}
	case err != nil:
		return Event{}, err
	case e.V < 1 || e.Type == "" || wire.Data == nil:
		return Event{}, errors.New(`an event needs "v", "type" and "data"`)
	}
	payload, known := payloadTypes[e.Type]
	if !known {
		e.Data = &Unknown{wire.Data}
		return e, nil
	}
	e.Data = reflect.New(payload).Interface().(Payload)
	return e, fastjson.Unmarshal(wire.Data, e.Data)
}
