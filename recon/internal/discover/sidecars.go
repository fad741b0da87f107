package discover

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/unwedge/unwedge/mrcio"
	"github.com/unwedge/unwedge/recon/locate"
)

// overruleFiles puts those that the options name in place of those that were found.
func (s *Series) overruleFiles() {
	files, options := &s.Files, &s.Options
	switch locate.KindOf(options.AnglesPath) {
	case locate.Mdoc:
		options.MdocPath = cmp.Or(options.MdocPath, options.AnglesPath)
	case locate.AreTomo:
		options.AlignmentPath = cmp.Or(options.AlignmentPath, options.AnglesPath)
	}
	if path := options.AlignmentPath; locate.KindOf(path) == locate.AreTomo {
		files.Transforms, files.AreTomo = "", path
	} else if path != "" {
		files.Transforms, files.AreTomo = path, ""
	}
	files.Mdoc, files.TiltCom = cmp.Or(options.MdocPath, files.Mdoc), cmp.Or(options.TiltComPath, files.TiltCom)
	files.Defocus = cmp.Or(options.DefocusPath, files.Defocus)
	if options.OddPath != "" {
		files.Even, files.Odd = files.Stack, options.OddPath
	}
	if files.Even == files.Stack {
		options.OddPath = files.Odd
	}
}

// sidecarPaths lists the text files that can bear on the series. Some are empty.
func (s *Series) sidecarPaths() []string {
	files := s.Files
	paths := slices.Concat(files.Angles, []string{s.Options.AnglesPath, files.Transforms, files.AreTomo, files.Mdoc, files.TiltCom,
		files.Defocus, files.CTFCom})
	if com := s.TiltCom; com != nil {
		paths = append(paths, s.namedByTiltCom(com.TiltFile), s.namedByTiltCom(com.XTiltFile))
	}
	return paths
}

// readSidecars reads those that serve more than one purpose.
func (s *Series) readSidecars() (err error) {
	files := &s.Files
	if files.TiltCom != "" {
		s.TiltCom, err = mrcio.ReadTiltCom(files.TiltCom)
		if err != nil {
			return err
		}
	} else if files.ForeignTiltCom != "" {
		s.Warn(files.ForeignTiltCom, "not used, since it names another series; if it is that of %s, name it as the tilt.com", filepath.Base(files.Stack))
	}
	s.found = s.sidecarPaths()
	if files.Transforms != "" && files.AreTomo != "" {
		s.Warn(files.AreTomo, "not used, since %s lies beside it; open the .aln to use it instead", filepath.Base(files.Transforms))
		files.AreTomo = ""
	}
	if files.AreTomo != "" {
		s.AreTomo, err = s.readAreTomo(files.AreTomo)
		if err != nil {
			return err
		}
	}
	if files.Mdoc != "" {
		return s.readMdoc()
	}
	return nil
}

// readMdoc lets a series that has its angles elsewhere go on beside a damaged .mdoc, unless the user named that.
// Its tilt axis is kept if at all possible, since the views can't tell an axis from its opposite, which mirrors the tomogram.
func (s *Series) readMdoc() (err error) {
	s.Mdoc, err = mrcio.ReadMdoc(s.Files.Mdoc)
	hasOtherAngles := s.Options.AnglesPath != "" || len(s.Files.Angles) > 0 || s.AreTomo != nil
	if err == nil || s.Options.MdocPath != "" || !hasOtherAngles {
		return err
	}
	s.Mdoc, _ = mrcio.ReadMdocHead(s.Files.Mdoc) // The first error is the one to tell.
	if s.Mdoc == nil {
		s.Warnings = append(s.Warnings, fmt.Sprintf("not used: %v", err))
	} else {
		s.Warnings = append(s.Warnings, fmt.Sprintf("not used for its views' angles and doses: %v", err))
	}
	return nil
}

// FromMicroscope tells whether anything but its values says that the stack is real data.
func (s *Series) FromMicroscope() bool {
	return s.Mdoc != nil || s.AreTomo != nil || s.TiltCom != nil || s.Files.Transforms != "" ||
		s.Header.TiltAngles != nil || s.Options.TiltAxis != nil || s.Options.Alignment.isFromScratch() ||
		s.hasLabel("serialem", "tilt axis", "ccderaser", "alignframes", "motioncor", "aretomo")
}
