package engine

import (
	"slices"

	"github.com/gomlx/gomlx/backends"
	"github.com/gomlx/gomlx/backends/shapeinference"
	"github.com/gomlx/gomlx/pkg/core/shapes"
)

func (f *function) Reshape(x backends.Value, dims ...int) (backends.Value, error) {
	input := x.(*node)
	shape, err := shapeinference.ReshapeOp(input.shape, dims)
	if err != nil {
		return nil, err
	}
	if input.op == opUniform {
		return f.uniform(input.value, shape), nil
	}
	return newNode(node{op: opReshape, shape: shape}, input), nil
}

func (f *function) BroadcastInDim(x backends.Value, shape shapes.Shape, axes []int) (backends.Value, error) {
	if err := shapeinference.BroadcastInDimOp(x.(*node).shape, shape, axes); err != nil {
		return nil, err
	}
	return f.broadcast(x.(*node), shape.Dimensions, axes), nil
}

// broadcast puts axis i of x at axes[i] of dims, and repeats it along the others.
func (f *function) broadcast(x *node, dims, axes []int) *node {
	if slices.Equal(x.shape.Dimensions, dims) {
		return x
	}
	return f.restride(x, func(old view) view {
		next := view{offset: old.offset, dims: slices.Clone(dims), strides: make([]int, len(dims))}
		for i, axis := range axes {
			if old.dims[i] > 1 {
				next.strides[axis] = old.strides[i]
			}
		}
		return next
	})
}

func (f *function) Transpose(x backends.Value, permutation ...int) (backends.Value, error) {
	if _, err := shapeinference.TransposeOp(x.(*node).shape, permutation); err != nil {
		return nil, err
	}
	return f.transpose(x.(*node), permutation...), nil
}

func (f *function) transpose(x *node, permutation ...int) *node {
	return f.restride(x, func(old view) view {
		next := view{offset: old.offset}
		for _, axis := range permutation {
			next.dims, next.strides = append(next.dims, old.dims[axis]), append(next.strides, old.strides[axis])
		}
		return next
	})
}

func (f *function) Reverse(x backends.Value, axes ...int) (backends.Value, error) {
	return f.restride(x.(*node), func(v view) view {
		for _, axis := range axes {
			v.offset += (v.dims[axis] - 1) * v.strides[axis]
			v.strides[axis] = -v.strides[axis]
		}
		return v
	}), nil
}

func (f *function) Slice(x backends.Value, starts, limits, strides []int) (backends.Value, error) {
	shape, err := shapeinference.SliceOp(x.(*node).shape, starts, limits, strides)
	if err != nil {
		return nil, err
	}
	return f.restride(x.(*node), func(v view) view {
		v.dims = shape.Dimensions
		for axis, start := range starts {
			v.offset += start * v.strides[axis]
			v.strides[axis] *= strides[axis]
		}
		return v
	}), nil
}

// restride returns a view of x. The function change receives a copy of the present view, so that a view of a view reads the original.
func (f *function) restride(x *node, change func(view) view) *node {
	old := view{dims: x.shape.Dimensions, strides: x.shape.Strides()}
	if x.op == opView {
		old = x.view
		x = x.inputs[0]
	}
	next := change(view{old.offset, slices.Clone(old.dims), slices.Clone(old.strides)})
	shape := shapes.Make(x.shape.DType, next.dims...)
	if x.op == opUniform {
		return f.uniform(x.value, shape)
	}
	return newNode(node{op: opView, shape: shape, view: next}, x)
}
