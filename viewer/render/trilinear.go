package render

import "github.com/unwedge/unwedge/mrcio"

// cell locates the eight voxels around a position. The outermost voxels extend to the volume's faces.
type cell struct {
	first, right, above, over int     // the lowest voxel, and the steps to the next in x, y and z
	x, y, z                   float32 // the weights of the next voxel along each axis
}

// corners are a cell's values, with x fastest.
type corners [8]float32

// interpolate returns a volume's value at a position in voxels, by trilinear interpolation.
func interpolate(volume *mrcio.Volume, x, y, z float32) float32 {
	var c cell
	var values corners
	c.locate(volume, x, y, z)
	c.load(&values, volume.Data)
	return c.mix(&values)
}

func (c *cell) locate(volume *mrcio.Volume, x, y, z float32) {
	var i, j, k int
	i, c.right, c.x = between(x, volume.NX, 1)
	j, c.above, c.y = between(y, volume.NY, volume.NX)
	k, c.over, c.z = between(z, volume.NZ, volume.NX*volume.NY)
	c.first = i + j + k
}

func (c *cell) load(values *corners, data []float32) {
	for row, at := range [...]int{c.first, c.first + c.above, c.first + c.over, c.first + c.above + c.over} {
		values[2*row], values[2*row+1] = data[at], data[at+c.right]
	}
}

func (c *cell) mix(v *corners) float32 {
	near, nearAbove := v[0]+c.x*(v[1]-v[0]), v[2]+c.x*(v[3]-v[2])
	far, farAbove := v[4]+c.x*(v[5]-v[4]), v[6]+c.x*(v[7]-v[6])
	near, far = near+c.y*(nearAbove-near), far+c.y*(farAbove-far)
	return near + c.z*(far-near)
}

// between returns the offset of the sample below an index, the step to the next sample, and that next sample's weight.
func between(index float32, size, stride int) (offset, step int, weight float32) {
	below := int(index)
	if index < 0 || below >= size-1 {
		return max(0, min(below, size-1)) * stride, 0, 0
	}
	return below * stride, stride, index - float32(below)
}
