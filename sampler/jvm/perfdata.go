package jvm

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errDamaged = errors.New("the JVM's counters are not in HotSpot's format 2")

// counters holds the numeric counters whose names begin with gcPrefix, by the rest of the name.
type counters map[string]int64

const gcPrefix = "sun.gc."

// The offsets within HotSpot's PerfDataPrologue.
const (
	orderAt, majorAt, firstEntryAt, entriesAt = 4, 5, 24, 28
	prologueSize                              = 32
)

// The offsets within a PerfDataEntry.
const (
	nameOffsetAt, vectorLengthAt, typeAt, dataOffsetAt = 4, 8, 12, 16
	entrySize                                          = 20
)

func parse(data []byte) (counters, error) {
	if len(data) < prologueSize || !bytes.HasPrefix(data, []byte{0xca, 0xfe, 0xc0, 0xc0}) || data[majorAt] != 2 {
		return nil, errDamaged
	}
	var order binary.ByteOrder = binary.BigEndian
	if data[orderAt] == 1 {
		order = binary.LittleEndian
	}
	word := func(from []byte, at int) int64 { return int64(order.Uint32(from[at:])) }

	found := counters{}
	at := word(data, firstEntryAt)
	for range word(data, entriesAt) {
		if at+entrySize > int64(len(data)) {
			return nil, errDamaged
		}
		entry := data[at:]
		length, nameAt, valueAt := word(entry, 0), word(entry, nameOffsetAt), word(entry, dataOffsetAt)
		if length < entrySize || length > int64(len(entry)) || nameAt > length {
			return nil, errDamaged
		}
		name, _, _ := bytes.Cut(entry[nameAt:length], []byte{0})
		scalar := entry[typeAt] == 'J' && word(entry, vectorLengthAt) == 0 && valueAt+8 <= length
		if name, ok := bytes.CutPrefix(name, []byte(gcPrefix)); ok && scalar {
			found[string(name)] = int64(order.Uint64(entry[valueAt:]))
		}
		at += length
	}
	return found, nil
}
