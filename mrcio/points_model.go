package mrcio

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

const modelMagic = "IMODV1.2"

// Flags of an IMOD model, and of an object.
const (
	modelHasOrigin, modelFlipped = 1 << 14, 1 << 16
	objectOpen, objectScattered  = 1 << 3, 1 << 9
)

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

// modelFrame says that index i of the image on which a model was picked lies at i Scale - Translation, in Å.
type modelFrame struct{ _, Origin, _, Scale, Translation, _ [3]float32 }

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
			_ = binary.Write(&file, binary.BigEndian, part) // All are of fixed size, and a buffer takes any.
		}
	}
	header := modelHeader{
		Size: [3]int32{int32(space.Size[0]), int32(space.Size[1]), int32(space.Size[2])}, Objects: int32(len(sets)), Flags: modelHasOrigin,
		DrawMode: 1, MouseMode: 1, White: 255, Scale: [3]float32{1, 1, 1}, Current: [3]int32{-1, -1, -1}, Resolution: 3, Threshold: 128, PixelSize: 1,
	}
	if space.VoxelSize > 0 {
		header.PixelSize, header.Units = float32(space.VoxelSize/10), -9
	}
	copy(header.Name[:len(header.Name)-1], printable([]byte(space.Name)))
	put(modelMagic, header)
	for i, set := range sets {
		object := objectHeader{
			Contours: 1, Flags: objectOpen | objectScattered, DrawMode: 1, Radius: int32(max(1, math.Round(set.Radius))),
			Colour: [][3]float32{{0, 1, 0}, {0, 1, 1}, {1, 0, 1}, {1, 1, 0}, {1, 0.5, 0}}[i%5], Symbol: 1, SymbolSize: 3, LineWidths: [2]uint8{1, 1},
		}
		copy(object.Name[:len(object.Name)-1], printable([]byte(set.Name)))
		put("OBJT", object)
		put("CONT", [4]int32{int32(len(set.Points))})
		for _, point := range set.Points {
			put("", narrowed(toModel(point)))
		}
	}
	scale, origin := cmp.Or(space.VoxelSize, 1), narrowed([3]float64{-space.Origin[0], -space.Origin[1], -space.Origin[2]})
	put("MINX", int32(binary.Size(modelFrame{})), modelFrame{Origin: origin, Scale: narrowed([3]float64{scale, scale, scale}), Translation: origin})
	put("IEOF")
	return file.Bytes()
}

// modelReader takes a model's parts in turn. After a part that is cut off, it stays failed.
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

func takeFixed[T modelHeader | objectHeader | modelFrame | int32 | [4]int32 | [3]float32](r *modelReader) (part T) {
	_, _ = binary.Decode(r.take(int64(binary.Size(part))), binary.BigEndian, &part) // The reader knows if it failed.
	return part
}

// parseModel makes a set of each object's points, whatever its contours.
func parseModel(raw []byte, space PointSpace) (sets []PointSet, _ PointSpace, err error) {
	r := &modelReader{rest: raw}
	if string(r.take(int64(len(modelMagic)))) != modelMagic {
		return nil, space, errors.New("this is no binary IMOD model; save it with 3dmod or point2model, or give its points as .txt")
	}
	header, frame := takeFixed[modelHeader](r), modelFrame{}
	for id := string(r.take(4)); id != "IEOF" && !r.failed; id = string(r.take(4)) {
		switch id {
		case "OBJT":
			object := takeFixed[objectHeader](r)
			name, _, _ := bytes.Cut(object.Name[:], []byte{0})
			sets = append(sets, PointSet{Name: printable(name), Radius: float64(max(object.Radius, 0))})
		case "CONT":
			r.failed = r.failed || sets == nil
			for count := takeFixed[[4]int32](r)[0]; count > 0 && !r.failed; count-- {
				point, set := takeFixed[[3]float32](r), &sets[len(sets)-1]
				set.Points = append(set.Points, [3]float64{float64(point[0]), float64(point[1]), float64(point[2])})
			}
		case "MESH":
			counts := takeFixed[[4]int32](r)
			r.take(12*int64(counts[0]) + 4*int64(counts[1]))
		case "MINX":
			frame = takeFixed[modelFrame](&modelReader{rest: r.take(int64(takeFixed[int32](r)))})
		default:
			length := takeFixed[int32](r)
			if truly, known := map[string]int32{"IMAT": 16, "SLAN": 60}[id]; known && length == 48 { // The package imodmodel gives both that length.
				length = truly
			}
			r.take(int64(length))
		}
	}
	if r.failed {
		return nil, space, errors.New("the model is cut off or damaged; copy or save it again")
	}
	return sets, placeModel(sets, header, frame, space), nil
}

// placeModel turns model coordinates into voxels of the whole image that they were picked on, and describes that.
func placeModel(sets []PointSet, header modelHeader, frame modelFrame, space PointSpace) PointSpace {
	var shift [3]float64
	picked, isOurs := PointSpace{VoxelSize: float64(frame.Scale[0])}, true
	if header.Flags&modelFlipped != 0 {
		header.Size[1], header.Size[2] = header.Size[2], header.Size[1]
	}
	for axis, translation := range frame.Translation {
		picked.Size[axis], picked.Origin[axis] = int(header.Size[axis]), -float64(translation)
		if header.Flags&modelHasOrigin != 0 && frame.Scale[axis] > 0 {
			picked.Origin[axis], shift[axis] = -float64(frame.Origin[axis]), float64((frame.Origin[axis]-translation)/frame.Scale[axis])
		}
		// Programs differ on an origin's sign.
		isOurs = isOurs && picked.Size[axis] == space.Size[axis] && math.Abs(math.Abs(picked.Origin[axis])-math.Abs(space.Origin[axis])) < 0.01
	}
	for _, set := range sets {
		for i, p := range set.Points {
			if header.Flags&modelFlipped != 0 {
				p[1], p[2] = p[2], p[1]
			}
			set.Points[i] = fromModel([3]float64{p[0] + shift[0], p[1] + shift[1], p[2] + shift[2]})
		}
	}
	hasScale := picked.VoxelSize > 0 && picked.VoxelSize != 1 && picked.VoxelSize < 1e6 && space.VoxelSize > 0
	if isOurs || !hasScale || slices.Min(picked.Size[:]) < 1 {
		return space
	}
	return picked
}
