package mrcio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
)

const modelMagic = "IMODV1.2"

// Flags of an IMOD model, and of an object.
const (
	modelHasOrigin   = 1 << 14
	modelHasRotation = 1 << 15
	modelFlipped     = 1 << 16

	objectOpen      = 1 << 3
	objectScattered = 1 << 9
)

// contourLabel is the column with the number of each point's contour, from 1.
const contourLabel = "contour"

// modelHeader, objectHeader and modelFrame are IMOD's structures, field for field.
type modelHeader struct {
	Name                              [128]byte
	Size                              [3]int32
	Objects, Flags                    int32
	DrawMode, MouseMode, Black, White int32
	Offset, Scale                     [3]float32
	Current                           [3]int32
	Resolution, Threshold             int32
	PixelSize                         float32
	Units                             int32 // the power of ten of a metre; 0 for pixels
	_                                 [16]byte
}

type objectHeader struct {
	Name                            [64]byte
	_                               [64]byte
	Contours, Flags, Axis, DrawMode int32
	Colour                          [3]float32
	Radius                          int32
	Symbol, SymbolSize              uint8
	LineWidths                      [2]uint8
	_                               [12]byte
}

// modelFrame places the image on which a model was picked: its index i lies at i × Scale - Translation, in Å. That image was rotated
// from IMOD's own axes by Rotation, in degrees about z, then y, then x. Origin is the Translation of the whole image.
type modelFrame struct{ _, Origin, _, Scale, Translation, Rotation [3]float32 }

// In a model, x and y count from the first voxel's corner, and z from its centre.
func toModel(p [3]float64) [3]float64   { return [3]float64{p[0] + 0.5, p[1] + 0.5, p[2]} }
func fromModel(p [3]float64) [3]float64 { return [3]float64{p[0] - 0.5, p[1] - 0.5, p[2]} }

func narrowed(p [3]float64) [3]float32 {
	return [3]float32{float32(p[0]), float32(p[1]), float32(p[2])}
}

// formatModel makes each set an object of scattered points.
func formatModel(sets []PointSet, space PointSpace) []byte {
	var file bytes.Buffer
	put := func(id string, parts ...any) {
		file.WriteString(id)
		for _, part := range parts {
			_ = binary.Write(&file, binary.BigEndian, part) // This can't fail: each part has a fixed size, and a buffer never fills.
		}
	}
	header := modelHeader{
		Size: [3]int32{int32(space.Size[0]), int32(space.Size[1]), int32(space.Size[2])}, Objects: int32(len(sets)),
		Flags:    modelHasOrigin | modelHasRotation,
		DrawMode: 1, MouseMode: 1, White: 255, Scale: [3]float32{1, 1, 1}, Current: [3]int32{-1, -1, -1},
		Resolution: 3, Threshold: 128, PixelSize: 1,
	}
	if space.VoxelSize > 0 {
		header.PixelSize, header.Units = float32(space.VoxelSize/10), -9
	}
	copy(header.Name[:len(header.Name)-1], printable([]byte(space.Name)))
	put(modelMagic, header)
	for i, set := range sets {
		contours := set.contours()
		object := objectHeader{
			Contours: int32(len(contours)), Flags: objectOpen | objectScattered, DrawMode: 1, Radius: int32(max(1, math.Round(set.Radius))),
			Colour: [][3]float32{{0, 1, 0}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}, {1, 0.5, 0}}[i%5],
			Symbol: 1, SymbolSize: 3, LineWidths: [2]uint8{1, 1},
		}
		copy(object.Name[:len(object.Name)-1], printable([]byte(set.Name)))
		put("OBJT", object)
		for _, contour := range contours {
			put("CONT", [4]int32{int32(len(contour))})
			sizes := slices.Repeat([]float32{-1}, len(contour)) // A negative size is the object's.
			for at, index := range contour {
				put("", narrowed(toModel(set.Points[index])))
				if index < len(set.Radii) && set.Radii[index] > 0 {
					sizes[at] = float32(set.Radii[index])
				}
			}
			if slices.Max(sizes) > 0 {
				put("SIZE", int32(binary.Size(sizes)), sizes)
			}
		}
	}
	scale := cmp.Or(space.VoxelSize, 1)
	origin := narrowed([3]float64{-space.Origin[0], -space.Origin[1], -space.Origin[2]})
	frame := modelFrame{Origin: origin, Scale: narrowed([3]float64{scale, scale, scale}), Translation: origin}
	put("MINX", int32(binary.Size(frame)), frame)
	put("IEOF")
	return file.Bytes()
}

// contours lists the indices of the points in each of the set's contours. Points without a contour share one.
func (s PointSet) contours() (contours [][]int) {
	places := map[string]int{}
	for point := range s.Points {
		name := s.rowOf(point).cell(contourLabel)
		if _, known := places[name]; !known {
			places[name] = len(contours)
			contours = append(contours, nil)
		}
		contours[places[name]] = append(contours[places[name]], point)
	}
	return contours
}

// modelReader reads a model's parts in turn. Once a part is cut off, it stays failed.
type modelReader struct {
	rest   []byte
	failed bool
}

func (r *modelReader) take(count int64) []byte {
	if r.failed || count < 0 || count > int64(len(r.rest)) {
		r.failed = true
		return nil
	}
	taken := r.rest[:count]
	r.rest = r.rest[count:]
	return taken
}

func takeFixed[T modelHeader | objectHeader | modelFrame | int32 | float32 | [4]int32 | [3]float32](r *modelReader) (part T) {
	_, _ = binary.Decode(r.take(int64(binary.Size(part))), binary.BigEndian, &part) // take has marked the reader as failed.
	return part
}

// modelObject gathers an object's contours as a set.
type modelObject struct {
	PointSet
	contours int
	latest   int // the first point of the latest contour
}

func (o *modelObject) takeContour(r *modelReader) {
	o.contours++
	o.latest = len(o.Points)
	row := Row{strconv.Itoa(o.contours)}
	for count := takeFixed[[4]int32](r)[0]; count > 0 && !r.failed; count-- {
		point := takeFixed[[3]float32](r)
		o.Points = append(o.Points, [3]float64{float64(point[0]), float64(point[1]), float64(point[2])})
		o.Rows = append(o.Rows, row)
	}
}

// takeSizes reads the radii of the latest contour's points.
func (o *modelObject) takeSizes(r *modelReader) {
	o.Radii = append(o.Radii, make([]float64, len(o.Points)-len(o.Radii))...)
	for point := o.latest; point < len(o.Points); point++ {
		if radius := takeFixed[float32](r); radius > 0 && radius < 1e6 {
			o.Radii[point] = float64(radius)
		}
	}
}

func (o *modelObject) set() PointSet {
	set := o.PointSet
	set.Table = &PointTable{Labels: []string{contourLabel}}
	if o.contours <= 1 {
		set.Table, set.Rows = nil, nil
	}
	return set
}

// parseModel makes a set of each object's points.
func parseModel(raw []byte, space PointSpace) (sets []PointSet, _ PointSpace, err error) {
	r := &modelReader{rest: raw}
	if string(r.take(int64(len(modelMagic)))) != modelMagic {
		return nil, space, errors.New("this is no binary IMOD model; save it with 3dmod or point2model, or give its points as .txt")
	}
	header := takeFixed[modelHeader](r)
	var frame modelFrame
	chunk := func() *modelReader { return &modelReader{rest: r.take(int64(takeFixed[int32](r)))} }
	var objects []*modelObject
	for id := string(r.take(4)); id != "IEOF" && !r.failed; id = string(r.take(4)) {
		if objects == nil && (id == "CONT" || id == "SIZE") {
			r.failed = true
			break
		}
		switch id {
		case "OBJT":
			object := takeFixed[objectHeader](r)
			name, _, _ := bytes.Cut(object.Name[:], []byte{0})
			objects = append(objects, &modelObject{PointSet: PointSet{Name: printable(name), Radius: float64(max(object.Radius, 0))}})
		case "CONT":
			objects[len(objects)-1].takeContour(r)
		case "SIZE":
			objects[len(objects)-1].takeSizes(chunk())
		case "MESH":
			counts := takeFixed[[4]int32](r)
			r.take(12*int64(counts[0]) + 4*int64(counts[1]))
		case "MINX":
			frame = takeFixed[modelFrame](chunk())
		default:
			length := takeFixed[int32](r)
			// Python's imodmodel writes a wrong length of 48 for these two chunks.
			if truly, known := map[string]int32{"IMAT": 16, "SLAN": 60}[id]; known && length == 48 {
				length = truly
			}
			r.take(int64(length))
		}
	}
	if r.failed {
		return nil, space, errors.New("the model is cut off or damaged; copy or save it again")
	}
	for _, object := range objects {
		sets = append(sets, object.set())
	}
	return sets, placeModel(sets, header, frame, space), nil
}
