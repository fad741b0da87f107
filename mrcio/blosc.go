package mrcio

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// bloscHeader starts a buffer in the format of Blosc 1, which is little-endian.
type bloscHeader struct {
	Version, CodecVersion, Flags, SampleBytes uint8
	PlainBytes, BlockBytes, PackedBytes       uint32
}

const (
	bloscHeaderBytes = 16

	bloscByteShuffle = 1
	bloscStored      = 2
	bloscBitShuffle  = 4
	bloscUnsplit     = 16
	bloscCodecShift  = 5 // The flags' top three bits number the codec.
	bloscLZ4         = 1
)

// unpacker fills plain from compressed bytes. It fails unless those hold exactly as many.
type unpacker func(plain, packed []byte) error

var (
	bloscCodecs = map[uint8]unpacker{bloscLZ4: unpackLZ4, 3: unpackZlib, 4: unpackZstd}

	errChunkLength = errors.New("it doesn't hold as many samples as a chunk")
	errBloscCodec  = errors.New("its codec within Blosc is not supported; save the volume with LZ4, zlib or zstd")

	// The decoder writes no further than the capacity that it is handed, whatever a frame claims.
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) { return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) })
)

func checkUnpacked(count int, plain []byte, err error) error {
	if err == nil && count != len(plain) {
		return errChunkLength
	}
	return err
}

func unpackStored(plain, packed []byte) error {
	copy(plain, packed)
	return checkUnpacked(len(packed), plain, nil)
}

func unpackLZ4(plain, packed []byte) error {
	count, err := lz4.UncompressBlock(packed, plain)
	return checkUnpacked(count, plain, err)
}

func unpackZstd(plain, packed []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	unpacked, err := decoder.DecodeAll(packed, plain[:0:len(plain)])
	copy(plain, unpacked)
	return checkUnpacked(len(unpacked), plain, err)
}

func unpackZlib(plain, packed []byte) error {
	stream, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return unpackStream(plain, stream)
}

func unpackGzip(plain, packed []byte) error {
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	return unpackStream(plain, stream)
}

// unpackStream reads on to the stream's end, since that is where its checksum is tested.
func unpackStream(plain []byte, stream io.Reader) error {
	if _, err := io.ReadFull(stream, plain); err != nil {
		return errChunkLength
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return checkUnpacked(len(plain)+int(extra), plain, err)
}

func unpackBlosc(plain, packed []byte) error {
	var h bloscHeader
	if _, err := binary.Decode(packed, binary.LittleEndian, &h); err != nil || int64(h.PackedBytes) > int64(len(packed)) {
		return errors.New("it is cut off")
	}
	unpack := bloscCodecs[h.Flags>>bloscCodecShift]
	switch {
	case int64(h.PlainBytes) != int64(len(plain)) || h.BlockBytes == 0 || h.SampleBytes == 0:
		return errChunkLength
	case h.Flags&bloscStored != 0:
		return unpackStored(plain, packed[bloscHeaderBytes:])
	case unpack == nil:
		return errBloscCodec
	}
	shuffled := make([]byte, min(int(h.BlockBytes), len(plain)))
	offsets := packed[bloscHeaderBytes:]
	for block := range slices.Chunk(plain, len(shuffled)) {
		if len(offsets) < 4 {
			return errors.New("it is cut off")
		}
		start := min(int(binary.LittleEndian.Uint32(offsets)), len(packed))
		offsets = offsets[4:]
		if err := h.unpackBlock(shuffled[:len(block)], packed[start:], unpack); err != nil {
			return err
		}
		h.unshuffle(block, shuffled[:len(block)])
	}
	return nil
}

// unpackBlock joins a block's streams. A whole block may have one stream for each byte of a sample.
func (h bloscHeader) unpackBlock(block, packed []byte, unpack unpacker) error {
	const mostStreams, leastStreamBytes = 16, 128
	streams := int(h.SampleBytes)
	if h.Flags&bloscUnsplit != 0 || len(block) < int(h.BlockBytes) || streams > mostStreams || len(block)/streams < leastStreamBytes {
		streams = 1
	}
	for stream := range slices.Chunk(block, len(block)/streams) {
		if len(packed) < 4 || int64(binary.LittleEndian.Uint32(packed)) > int64(len(packed)-4) {
			return errors.New("it is cut off")
		}
		length := int(binary.LittleEndian.Uint32(packed))
		contents := packed[4:][:length]
		packed = packed[4+length:]
		if length == len(stream) {
			copy(stream, contents)
		} else if err := unpack(stream, contents); err != nil {
			return err
		}
	}
	return nil
}

// unshuffle puts back together the samples whose like bytes, or like bits, were stored side by side.
func (h bloscHeader) unshuffle(block, shuffled []byte) {
	width := int(h.SampleBytes)
	count := len(block) / width
	copy(block, shuffled)
	switch {
	case h.Flags&bloscByteShuffle != 0:
		for place := range width {
			for sample, value := range shuffled[place*count:][:count] {
				block[sample*width+place] = value
			}
		}
	case h.Flags&bloscBitShuffle != 0 && count%8 == 0:
		clear(block[:count*width])
		for bit := range 8 * width {
			row := shuffled[bit*count/8:]
			for sample := range count {
				block[sample*width+bit/8] |= (row[sample/8] >> (sample % 8) & 1) << (bit % 8)
			}
		}
	}
}

// packBlosc shuffles the bytes of samples that are width bytes long, and compresses them with LZ4.
func packBlosc(plain []byte, width int) []byte {
	blockBytes := min(1<<18, len(plain))
	blocks := (len(plain) + blockBytes - 1) / blockBytes
	packed := make([]byte, bloscHeaderBytes+4*blocks)
	shuffled := make([]byte, blockBytes)
	compressed := make([]byte, lz4.CompressBlockBound(blockBytes))
	var compressor lz4.Compressor
	for index := range blocks {
		block := plain[index*blockBytes : min((index+1)*blockBytes, len(plain))]
		count := len(block) / width
		for place := range width {
			for sample := range count {
				shuffled[place*count+sample] = block[sample*width+place]
			}
		}
		stream := shuffled[:len(block)]
		if length, err := compressor.CompressBlock(stream, compressed); err == nil && length > 0 && length < len(stream) {
			stream = compressed[:length]
		}
		binary.LittleEndian.PutUint32(packed[bloscHeaderBytes+4*index:], uint32(len(packed)))
		packed = append(binary.LittleEndian.AppendUint32(packed, uint32(len(stream))), stream...)
	}
	copy(packed, []byte{2, 1, bloscByteShuffle | bloscUnsplit | bloscLZ4<<bloscCodecShift, byte(width)})
	for field, length := range []int{len(plain), blockBytes, len(packed)} {
		binary.LittleEndian.PutUint32(packed[4+4*field:], uint32(length))
	}
	return packed
}

// unpackerNamed returns the unpacker of one of Zarr's compressors. The empty name stands for none.
func unpackerNamed(name string) (unpacker, error) {
	unpack := map[string]unpacker{"": unpackStored, "blosc": unpackBlosc, "zlib": unpackZlib, "gzip": unpackGzip, "zstd": unpackZstd}[name]
	if unpack == nil {
		return nil, fmt.Errorf("the codec %.40q is not supported; save the volume with Blosc, zstd, gzip or none, and with no shards", name)
	}
	return unpack, nil
}
