package mrcio

// Orientation is one of the eight ways to lay an image down, numbered as SerialEM does: from 4 on, x is mirrored,
// and then the image is turned anticlockwise by the rest, in quarter turns, with y up.
type Orientation int

// Orientations is how many there are.
const Orientations Orientation = 8

// String says what is done to the image.
func (o Orientation) String() string {
	return [Orientations]string{
		"as it is", "turned by 90°", "turned by 180°", "turned by 270°",
		"mirrored in x", "mirrored in x and turned by 90°", "mirrored in y", "mirrored in x and turned by 270°",
	}[o]
}

// Inverse returns the orientation that undoes this one.
func (o Orientation) Inverse() Orientation {
	if o >= 4 {
		return o
	}
	return (4 - o) % 4
}

// Size returns the size that an image gets.
func (o Orientation) Size(width, height int) (int, int) {
	if o%2 == 1 {
		return height, width
	}
	return width, height
}

// Move returns where a pixel goes, in an image of the given size before the move.
func (o Orientation) Move(x, y, width, height int) (int, int) {
	if o >= 4 {
		x = width - 1 - x
	}
	switch o % 4 {
	case 1:
		return height - 1 - y, x
	case 2:
		return width - 1 - x, height - 1 - y
	case 3:
		return y, width - 1 - x
	}
	return x, y
}

// Apply writes a [y][x] image of the given size to dst, in this orientation.
func (o Orientation) Apply(dst, image []float32, width, height int) {
	newWidth, _ := o.Size(width, height)
	for y := range height {
		for x, value := range image[y*width:][:width] {
			newX, newY := o.Move(x, y, width, height)
			dst[newY*newWidth+newX] = value
		}
	}
}
