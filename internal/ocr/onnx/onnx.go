// Package onnx calls ONNX Runtime's C interface without cgo, so that one computer can build for all systems.
package onnx

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// Places in the table OrtApi, which only ever grows at its end.
const (
	getErrorMessage            = 2
	createEnv                  = 3
	disableTelemetryEvents     = 6
	createSessionFromArray     = 8
	run                        = 9
	createSessionOptions       = 10
	disableMemPattern          = 17
	setIntraOpNumThreads       = 24
	sessionGetInputName        = 36
	sessionGetOutputName       = 37
	createTensorWithData       = 49
	createCPUMemoryInfo        = 69
	getAllocatorWithDefaults   = 78
	releaseStatus              = 93
	releaseValue               = 96
	releaseSessionOptions      = 100
	addSessionConfigEntry      = 130
	tableSize                  = 131
	apiVersion                 = 16
	logErrorsOnly, floatTensor = 3, 1
)

// Runtime is the loaded library.
type Runtime struct {
	table                  *[tableSize]uintptr
	env, memory, allocator uintptr
}

// Load opens the library, with its telemetry off.
func Load(path string) (*Runtime, error) {
	library, err := openLibrary(path)
	if err != nil {
		return nil, err
	}
	var getBase func() *struct{ getAPI uintptr }
	var getAPI func(version uint32) *[tableSize]uintptr
	purego.RegisterLibFunc(&getBase, library, "OrtGetApiBase")
	purego.RegisterFunc(&getAPI, getBase().getAPI)
	r := &Runtime{table: getAPI(apiVersion)}
	if r.table == nil {
		return nil, fmt.Errorf("%s is too old", path)
	}
	if err := r.call(createEnv, logErrorsOnly, uintptr(unsafe.Pointer(cString("deckhand"))), uintptr(unsafe.Pointer(&r.env))); err != nil {
		return nil, err
	}
	return r, errors.Join(
		r.call(disableTelemetryEvents, r.env),
		r.call(createCPUMemoryInfo, 0, 0, uintptr(unsafe.Pointer(&r.memory))),
		r.call(getAllocatorWithDefaults, uintptr(unsafe.Pointer(&r.allocator))))
}

func cString(text string) *byte { return &append([]byte(text), 0)[0] }

// call is for the functions that return a status. The directive keeps what the arguments point to alive and in place.
//
//go:uintptrescapes
func (r *Runtime) call(function int, args ...uintptr) error {
	status, _, _ := purego.SyscallN(r.table[function], args...)
	if status == 0 {
		return nil
	}
	defer r.release(releaseStatus, status)
	var message func(status uintptr) string
	purego.RegisterFunc(&message, r.table[getErrorMessage])
	return errors.New(message(status))
}

func (r *Runtime) release(function int, object uintptr) { purego.SyscallN(r.table[function], object) }

// Model has one input and one output. Several goroutines may run it at once.
type Model struct {
	runtime                *Runtime
	session, input, output uintptr
}

// Open takes the content of an .onnx file, and how many threads each run may use.
func (r *Runtime) Open(model []byte, threads int) (*Model, error) {
	var options uintptr
	if err := r.call(createSessionOptions, uintptr(unsafe.Pointer(&options))); err != nil {
		return nil, err
	}
	defer r.release(releaseSessionOptions, options)
	set := func(key, value string) error {
		return r.call(addSessionConfigEntry, options, uintptr(unsafe.Pointer(cString(key))), uintptr(unsafe.Pointer(cString(value))))
	}
	m := &Model{runtime: r}
	err := errors.Join(
		r.call(setIntraOpNumThreads, options, uintptr(threads)),
		r.call(disableMemPattern, options), // a plan for each size of input would only take memory
		set("session.force_spinning_stop", "1"),
		set("session.intra_op.spin_duration_us", "30"), // on a busy machine, a longer wait only keeps the CPU from others
		set("session.set_denormal_as_zero", "1"),
		r.call(createSessionFromArray, r.env, uintptr(unsafe.Pointer(unsafe.SliceData(model))), uintptr(len(model)), options,
			uintptr(unsafe.Pointer(&m.session))))
	if err != nil {
		return nil, err
	}
	return m, errors.Join(
		r.call(sessionGetInputName, m.session, 0, r.allocator, uintptr(unsafe.Pointer(&m.input))),
		r.call(sessionGetOutputName, m.session, 0, r.allocator, uintptr(unsafe.Pointer(&m.output))))
}

// Tensor is numbers with their dimensions.
type Tensor struct {
	Shape []int64
	Data  []float32
}

// NewTensor is full of zeros.
func NewTensor(shape ...int) Tensor {
	var t Tensor
	count := 1
	for _, side := range shape {
		t.Shape, count = append(t.Shape, int64(side)), count*side
	}
	t.Data = make([]float32, count)
	return t
}

// Run fills in an output of the shape that the model gives for this input.
func (m *Model) Run(input, output Tensor) error {
	r := m.runtime
	var pins runtime.Pinner
	defer pins.Unpin()
	var values [2]uintptr
	for i, t := range []Tensor{input, output} {
		pins.Pin(&t.Data[0])
		err := r.call(createTensorWithData, r.memory, uintptr(unsafe.Pointer(&t.Data[0])), uintptr(4*len(t.Data)),
			uintptr(unsafe.Pointer(&t.Shape[0])), uintptr(len(t.Shape)), floatTensor, uintptr(unsafe.Pointer(&values[i])))
		if err != nil {
			return err
		}
		defer r.release(releaseValue, values[i])
	}
	return r.call(run, m.session, 0, uintptr(unsafe.Pointer(&m.input)), uintptr(unsafe.Pointer(&values[0])), 1,
		uintptr(unsafe.Pointer(&m.output)), 1, uintptr(unsafe.Pointer(&values[1])))
}
