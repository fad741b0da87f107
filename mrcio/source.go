package mrcio

// sampleSource supplies the samples of a volume or a stack that is not one MRC file.
type sampleSource interface {
	// read fills samples with the next whole sections, in the order of storage.
	read(samples []float32) error
	close() error
}

// openerOf returns the function that opens such a volume or stack by its name. It returns nil for an MRC file.
func openerOf(path string) func(path string) (*Reader, error) {
	switch {
	case IsZarr(path):
		return openZarr
	case NamedProjectSeries(path):
		return openProjectSeries
	}
	return nil
}

// newSourcedReader returns a reader for a source whose files have been checked against the header.
func newSourcedReader(path string, header Header, source sampleSource) *Reader {
	_, rows, sections := header.storedSize()
	return &Reader{Header: header, path: path, source: source, fileSize: header.fileBytes(), rowsLeft: int64(rows) * int64(sections)}
}
