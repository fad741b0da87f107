package engine

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/simplego"
	"github.com/gomlx/gomlx/pkg/core/dtypes"
	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"
	"github.com/gomlx/gomlx/pkg/core/tensors"

	"github.com/unwedge/unwedge/recon/internal/parallel"
)

// The oracle is simplego, with the empty strides and dilations of GoMLX's gradients filled in.
type (
	oracle         struct{ backends.Backend }
	oracleBuilder  struct{ backends.Builder }
	oracleFunction struct{ backends.Function }
)

func (o oracle) Builder(name string) backends.Builder { return oracleBuilder{o.Backend.Builder(name)} }
func (o oracleBuilder) Main() backends.Function       { return oracleFunction{o.Builder.Main()} }

func (o oracleFunction) ConvGeneral(input, kernel backends.Value, axes backends.ConvolveAxesConfig, strides []int,
	paddings [][2]int, inputDilations, kernelDilations []int, channelGroups, batchGroups int,
) (backends.Value, error) {
	s, i, k := orOnes(strides), orOnes(inputDilations), orOnes(kernelDilations)
	return o.Function.ConvGeneral(input, kernel, axes, s[:], paddings, i[:], k[:], channelGroups, batchGroups)
}

type nodes = []*graph.Node

func evaluate(t *testing.T, backend backends.Backend, dims [][]int, build func(nodes) nodes) (outputs [][]float32) {
	t.Helper()
	g, random := graph.NewGraph(backend, t.Name()), rand.New(rand.NewPCG(1, 1))
	var inputs nodes
	var buffers []backends.Buffer
	for i, d := range dims {
		shape := shapes.Make(dtypes.Float32, d...)
		values := make([]float32, shape.Size())
		for j := range values {
			values[j] = float32(random.NormFloat64())
		}
		buffer, err := backend.BufferFromFlatData(0, values, shape)
		if err != nil {
			t.Fatal(err)
		}
		inputs, buffers = append(inputs, graph.Parameter(g, string(rune('a'+i)), shape)), append(buffers, buffer)
	}
	g.Compile(build(inputs)...)
	g.RunWithBuffers(buffers, make([]bool, len(dims)), 0) // so that the next run starts on used memory
	for _, output := range g.RunWithBuffers(buffers, make([]bool, len(dims)), 0) {
		outputs = append(outputs, tensors.MustCopyFlatData[float32](output))
	}
	return outputs
}

func leaky(x *graph.Node) *graph.Node {
	return graph.Where(graph.GreaterOrEqual(x, graph.ScalarZero(x.Graph(), x.DType())), x, graph.MulScalar(x, 0.05))
}

// layer is a convolution with its bias and activation, and all three gradients.
func layer(stride int) func(nodes) nodes {
	return func(in nodes) nodes {
		pad := [2]int{in[1].Shape().Dim(0) / 2, in[1].Shape().Dim(0) / 2}
		y := leaky(graph.Add(graph.Convolve(in[0], in[1]).Strides(stride).PaddingPerDim([][2]int{pad, pad, pad}).Done(), in[2]))
		return append(graph.Gradient(graph.ReduceAllSum(graph.Square(y)), in...), y)
	}
}

func TestGraphsMatchSimpleGo(t *testing.T) {
	cases := []struct {
		name  string
		dims  [][]int
		build func(nodes) nodes
	}{
		{"winograd", [][]int{{2, 5, 6, 7, 8}, {3, 3, 3, 8, 8}, {1, 1, 1, 1, 8}}, layer(1)},
		{"one input channel", [][]int{{2, 4, 5, 6, 1}, {3, 3, 3, 1, 16}, {1, 1, 1, 1, 16}}, layer(1)},
		{"stride 2", [][]int{{2, 4, 5, 8, 3}, {3, 3, 3, 3, 8}, {1, 1, 1, 1, 8}}, layer(2)},
		{"one output channel", [][]int{{2, 4, 4, 4, 16}, {1, 1, 1, 16, 1}, {1, 1, 1, 1, 1}}, layer(1)},
		{"arithmetic", [][]int{{7, 50, 61}, {7, 1, 61}, {1, 1, 61}, {}}, func(in nodes) nodes {
			shared := graph.Sub(graph.Mul(in[0], in[1]), graph.Neg(in[2]))
			root := graph.Sqrt(graph.AddScalar(graph.Square(shared), 1))
			return nodes{graph.Div(graph.Max(shared, in[3]), root), graph.Where(graph.GreaterOrEqual(in[0], in[1]), root, in[3])}
		}},
		{"views", [][]int{{5, 6, 70}}, func(in nodes) nodes {
			sliced := graph.Slice(graph.Transpose(in[0], 0, 2), graph.AxisRange(3, 60).Stride(2), graph.AxisRange(1))
			joined := graph.Concatenate(nodes{sliced, leaky(sliced)}, 1)
			return nodes{graph.Reverse(in[0], 0, 2), sliced, graph.BroadcastPrefix(sliced, 3), joined}
		}},
		{"long rows joined", [][]int{{2, 9000}, {2, 5}}, func(in nodes) nodes {
			return nodes{graph.Concatenate(nodes{in[0], in[1], graph.Neg(in[0])}, 1)}
		}},
		{"sums", [][]int{{3, 514, 2, 16}}, func(in nodes) nodes {
			return nodes{graph.ReduceAllSum(in[0]), graph.ReduceSum(in[0], 1), graph.ReduceSum(in[0], 0, 2), graph.ReduceSum(in[0], 2, 3)}
		}},
		{"sums of odd lengths", [][]int{{4099}, {37}, {3, 11}}, func(in nodes) nodes {
			return nodes{graph.ReduceAllSum(in[0]), graph.ReduceAllSum(in[1]), graph.ReduceSum(in[2], 1)}
		}},
		{"transposes and upsampling", [][]int{
			{3, 37, 70}, {3, 3, 3, 24, 16}, {5, 1, 7, 1, 16}, {40, 3, 1, 2}, {2, 1, 3},
		}, func(in nodes) nodes {
			return nodes{
				graph.Transpose(in[0], 1, 2), graph.Neg(graph.Transpose(in[0], 1, 2)), graph.Reverse(graph.Transpose(in[1], 3, 4), 0, 1, 2),
				graph.BroadcastToDims(in[2], 5, 2, 7, 2, 16), graph.BroadcastToDims(in[3], 40, 3, 9, 2),
				graph.BroadcastToDims(in[4], 2, 5000, 3),
			}
		}},
		{"a long transpose", [][]int{{2, 600, 20}}, func(in nodes) nodes { return nodes{graph.Transpose(in[0], 1, 2)} }},
		{"outputs that need no work", [][]int{{4, 3}}, func(in nodes) nodes {
			twice := graph.Add(in[0], in[0])
			return nodes{in[0], twice, graph.Reshape(twice, 12), graph.OnesLike(twice), graph.Const(twice.Graph(), []float32{1, 2})}
		}},
	}
	simple, err := simplego.New("")
	if err != nil {
		t.Fatal(err)
	}
	pool := parallel.New(32)
	defer pool.Close()
	ours := New(pool)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			got := evaluate(t, ours, c.dims, c.build)
			for output, want := range evaluate(t, oracle{simple}, c.dims, c.build) {
				tolerance := 2e-5 * float64(max(1, slices.Max(want), -slices.Min(want)))
				for i := range want {
					if !(math.Abs(float64(got[output][i]-want[i])) <= tolerance) {
						t.Fatalf("output %d, element %d is %g, want %g", output, i, got[output][i], want[i])
					}
				}
			}
		})
	}
}

func TestALayerIsOneStep(t *testing.T) {
	f := newBuilder(nil, "").main
	value := func(v backends.Value, err error) backends.Value {
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	parameter := func(dims ...int) backends.Value {
		return value(f.Parameter("", shapes.Make(dtypes.Float32, dims...), nil))
	}
	x := value(f.ConvGeneral(parameter(1, 4, 4, 4, 8), parameter(3, 3, 3, 8, 8), forwardAxes, nil, nil, nil, nil, 1, 1))
	x = value(f.Add(x, parameter(1, 1, 1, 1, 8)))
	x = value(f.Where(value(f.GreaterOrEqual(x, value(f.Constant([]float32{0})))), x, value(f.Mul(x, value(f.Constant([]float32{0.1}))))))
	if err := f.Return([]backends.Value{x}, nil); err != nil {
		t.Fatal(err)
	}
	passes := 0
	for _, w := range compile(f, 1).waves {
		passes += len(slices.DeleteFunc(w.steps, func(s *step) bool { return s.late }))
	}
	if passes != 1 {
		t.Errorf("convolution, bias and activation take %d steps", passes)
	}
}

func TestAMissingOperationSaysSo(t *testing.T) {
	if _, err := New(nil).Builder("").Main().Exp(nil); !errors.Is(err, backends.ErrNotImplemented) {
		t.Errorf("got %v", err)
	}
}
