package model

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// pickled is a Python value: a number, a string, one of gopickle's containers,
// or one of the types below.
type pickled = any

// storage names a member of the archive, and the type of its numbers.
type storage struct{ key, class string }

// tensor is a view of a storage. Offset and strides count values.
type tensor struct {
	storage        storage
	offset         int
	shape, strides []int
}

// standIn takes the place of whatever class or function a pickle names, and of
// whatever calling that would return. It keeps only items, as a dict would.
type standIn struct {
	name string
	types.Dict
}

// Call describes a tensor where PyTorch would build one, and does nothing else.
func (s *standIn) Call(args ...pickled) (pickled, error) {
	switch {
	case s.name == "torch._utils._rebuild_tensor_v2" && len(args) >= 4:
		return newTensor(args)
	case s.name == "torch._utils._rebuild_parameter" && len(args) >= 1:
		return args[0], nil
	}
	return &standIn{}, nil
}

func (*standIn) PyNew(...pickled) (pickled, error) { return &standIn{}, nil }
func (*standIn) PySetState(pickled) error          { return nil }
func (*standIn) Append(pickled)                    {}

func newTensor(args []pickled) (*tensor, error) {
	stored, isStorage := args[0].(storage)
	offset, isOffset := asCount(args[1])
	shape, isShape := asCounts(args[2])
	strides, areStrides := asCounts(args[3])
	if !isStorage || !isOffset || !isShape || !areStrides || len(shape) != len(strides) {
		return nil, errors.New("a tensor's layout makes no sense")
	}
	return &tensor{stored, offset, shape, strides}, nil
}

func asCount(value pickled) (int, bool) {
	count, ok := value.(int)
	return count, ok && count >= 0 && count <= math.MaxInt32
}

func asCounts(value pickled) ([]int, bool) {
	const maxAxes = 16
	tuple, ok := value.(*types.Tuple)
	if !ok || tuple.Len() > maxAxes {
		return nil, false
	}
	counts := make([]int, tuple.Len())
	for i := 0; i < len(counts) && ok; i++ {
		counts[i], ok = asCount(tuple.Get(i))
	}
	return counts, ok
}

// newStorage reads PyTorch's reference to a member: ("storage", class, key, device, count).
func newStorage(reference pickled) (pickled, error) {
	if tuple, ok := reference.(*types.Tuple); ok && tuple.Len() >= 3 {
		class, isClass := tuple.Get(1).(*standIn)
		if key, isKey := tuple.Get(2).(string); isClass && isKey {
			return storage{key, strings.TrimPrefix(class.name, "torch.")}, nil
		}
	}
	return nil, errors.New("a reference to a tensor's data makes no sense")
}

func (a *archive) unpickle() (pickled, error) {
	raw, err := a.read("data.pkl", maxPickleBytes)
	if err != nil {
		return nil, damaged(err)
	}
	return unpickle(raw)
}

// hostileName matches the names that only a malicious file would hold, so that the user can be warned.
// Safety doesn't rest on it, since every name gets a standIn.
var hostileName = regexp.MustCompile(`^(os|posix|nt|subprocess|pty|socket|shutil|runpy|importlib)\.|` +
	`^(__builtin__|builtins)\.(eval|exec|compile|open|__import__)$`)

func unpickle(raw []byte) (root pickled, err error) {
	if len(raw) > 1 && raw[0] == 0x80 && raw[1] != 2 {
		return nil, foreign(fmt.Sprintf("it uses pickle protocol %d in place of 2", raw[1]))
	}
	if err := checkOpcodes(raw); err != nil {
		return nil, damaged(err)
	}
	malformed := damaged(errors.New("its pickle is malformed"))
	defer func() {
		if recover() != nil { // gopickle panics on some malformed input.
			root, err = nil, malformed
		}
	}()
	unpickler := pickle.NewUnpickler(bytes.NewReader(raw))
	var refusal error
	unpickler.FindClass = func(module, name string) (pickled, error) {
		name = module + "." + name
		if hostileName.MatchString(name) {
			refusal = foreign(fmt.Sprintf("it would have Python run %.40q, so don't load it there either", name))
		}
		return &standIn{name: name}, refusal
	}
	unpickler.PersistentLoad = newStorage
	root, err = unpickler.Load()
	if err != nil {
		return nil, cmp.Or(refusal, malformed) // gopickle's messages are dumps of Go values.
	}
	return root, nil
}

// argumentBytes lists the opcodes that Python's protocol 2 writes, with the size of
// their argument or of its length.
var argumentBytes = []struct {
	opcodes string
	size    int
}{
	{"()]}01NQRabestu\x81\x85\x86\x87\x88\x89", 0}, {"Khq\x80\x8a", 1}, {"M", 2}, {"JXjr", 4}, {"G", 8}, {"c", 0},
}

// checkOpcodes makes sure that every length in a pickle lies within it, since
// gopickle allocates whatever one claims.
func checkOpcodes(raw []byte) error {
	for len(raw) > 0 {
		opcode := raw[0]
		size := -1
		if opcode == '.' {
			return nil
		}
		for _, group := range argumentBytes {
			if strings.IndexByte(group.opcodes, opcode) >= 0 {
				size = group.size
			}
		}
		raw = raw[1:]
		switch {
		case size < 0:
			return fmt.Errorf("its pickle has the unexpected opcode %#x", opcode)
		case size > len(raw):
		case opcode == 'X': // a string
			size += int(binary.LittleEndian.Uint32(raw))
		case opcode == 0x8a: // a long integer
			size += int(raw[0])
		case opcode == 'c': // a module and a name, each on a line
			for range 2 {
				_, raw, _ = bytes.Cut(raw, []byte{'\n'})
			}
		}
		raw = raw[min(size, len(raw)):]
	}
	return io.ErrUnexpectedEOF
}

// items lists a dictionary's entries. Any other value has none.
func items(value pickled) types.Dict {
	switch dict := value.(type) {
	case *types.Dict:
		return *dict
	case *standIn:
		return dict.Dict
	case *types.OrderedDict:
		var entries types.Dict
		for _, entry := range dict.Map {
			entries.Set(entry.Key, entry.Value)
		}
		return entries
	}
	return nil
}

// item follows keys through nested dictionaries, and returns nil if one is missing.
func item(value pickled, keys ...string) pickled {
	for _, key := range keys {
		entries := items(value)
		value, _ = entries.Get(key)
	}
	return value
}
