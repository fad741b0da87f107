package locate

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unwedge/unwedge/mrcio"
)

// enterFolder moves to a new folder of files that fit their names, with three views or sections.
func enterFolder(t *testing.T, names string) {
	t.Chdir(t.TempDir())
	texts := map[Kind]string{
		Angles:  "-3\n0\n3\n",
		Mdoc:    "[ZValue = 0]\nTiltAngle = 0\n[ZValue = 1]\nTiltAngle = 3\n",
		TiltCom: "InputProjections TS_1_ali.mrc\n",
	}
	for name := range strings.FieldsSeq(names) {
		err := os.MkdirAll(filepath.Dir(name), 0o777)
		switch kind := KindOf(name); {
		case err != nil:
		case kind != Stack:
			err = os.WriteFile(name, []byte(texts[kind]), 0o666)
		case strings.HasPrefix(name, "result"):
			err = mrcio.Write(name, mrcio.NewVolume(4, 4, 3), "Unwedge 1.0: WBP, ramp filter")
		case strings.Contains(name, "volume"):
			err = mrcio.Write(name, mrcio.NewVolume(4, 4, 20), "")
		default:
			err = mrcio.WriteStack(name, mrcio.NewVolume(4, 4, 3), "")
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestFind(t *testing.T) {
	const etomo = "TS_1.mrc TS_1_orig.mrc TS_1_preali.mrc TS_1_ali.mrc TS_1_full_rec.mrc TS_1_3dfind_ali.mrc " +
		"TS_1_cutviews0.mrc TS_1_cutviews0.rawtlt TS_1.rawtlt TS_1.tlt TS_1.xf TS_1.mrc.mdoc tilt.com"
	etomoWith := func(stack string, angles ...string) Files {
		angles = append(angles, "TS_1.tlt", "TS_1.rawtlt")
		return Files{Stack: stack, Angles: angles, Transforms: "TS_1.xf", Mdoc: "TS_1.mrc.mdoc", TiltCom: "tilt.com"}
	}
	stem := filepath.FromSlash("P_Imod/P_st")
	exported := Files{Stack: "P.mrc", Angles: []string{stem + ".tlt"}, Transforms: stem + ".xf"}
	for _, test := range []struct {
		names, open string
		want        Files
	}{
		{etomo, ".", etomoWith("TS_1_ali.mrc")},
		{etomo, "tilt.com", etomoWith("TS_1_ali.mrc")},
		{etomo, "TS_1.mrc", etomoWith("TS_1.mrc")},
		{etomo, "TS_1.xf", etomoWith("TS_1.mrc")},
		{etomo, "TS_1.rawtlt", etomoWith("TS_1_ali.mrc", "TS_1.rawtlt")},
		{etomo + " TS_10.st TS_10.tlt", "TS_10.tlt", Files{Stack: "TS_10.st", Angles: []string{"TS_10.tlt", "TS_10.tlt"}}},
		{"P.mrc P_EVN.mrc P_ODD.mrc P_Vol.mrc P_CTF.mrc P.aln P_TLT.txt", ".", Files{
			Stack: "P.mrc", Angles: []string{"P_TLT.txt"}, AreTomo: "P.aln", Even: "P_EVN.mrc", Odd: "P_ODD.mrc",
		}},
		{"P_EVN.mrc P_ODD.mrc P.aln", ".", Files{Stack: "P_EVN.mrc", AreTomo: "P.aln", Even: "P_EVN.mrc", Odd: "P_ODD.mrc"}},
		{"P_EVN.mrc P_ODD.mrc P.aln", "P_EVN.mrc", Files{Stack: "P_EVN.mrc", AreTomo: "P.aln"}},
		{"P.mrc P_st.xf P_st.tlt", ".", Files{Stack: "P.mrc", Angles: []string{"P_st.tlt"}, Transforms: "P_st.xf"}},
		{"P.mrc P.rawtlt P_st.mrc P_st.xf", "P.mrc", Files{Stack: "P.mrc", Angles: []string{"P.rawtlt"}}},
		{"P.mrc P_Imod/P_st.xf P_Imod/P_st.tlt", ".", exported},
		{"P.mrc P_Imod/P_st.xf P_Imod/P_st.tlt", "P_Imod", exported},
		{"a.st a.tlt tilt.com", ".", Files{Stack: "a.st", Angles: []string{"a.tlt"}, ForeignTiltCom: "tilt.com"}},
		{"a.ST.gz A.TLT ._a.st", ".", Files{Stack: "a.ST.gz", Angles: []string{"A.TLT"}}},
		{"a.mrc a_angles.txt b.mrc", "a_angles.txt", Files{Stack: "a.mrc", Angles: []string{"a_angles.txt", "a_angles.txt"}}},
		{"views.mrc volume.mrc result.mrc angles.tlt", ".", Files{Stack: "views.mrc", Angles: []string{"angles.tlt"}}},
	} {
		enterFolder(t, test.names)
		if got, err := Find(test.open); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s among %s: got %+v, %v; want %+v", test.open, test.names, got, err, test.want)
		}
	}
}

func TestFindRefusesToGuess(t *testing.T) {
	for names, cause := range map[string]string{"a.tlt": "no stack", "a.st a.tlt b.st b.tlt": "a.st, b.st"} {
		enterFolder(t, names)
		if _, err := Find("."); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", names, err, cause)
		}
	}
}

func TestSeriesAndTomograms(t *testing.T) {
	enterFolder(t, "a.st a.tlt a_rec.mrc b.mrc b.mrc.mdoc b_odd.mrc c_even.mrc c_odd.mrc c.aln atlas.mrc volume.mrc result.mrc result.tlt")
	if got, want := pathsOf(Survey("."), Series), []string{"a.st", "b.mrc", "c_even.mrc"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for name, want := range map[string]bool{
		"a_rec.mrc": true, "volume.mrc": true, "result.mrc": true,
		"a.st": false, "b.mrc": false, "atlas.mrc": false, "a.tlt": false, ".": false,
	} {
		if IsTomogram(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}

func TestLetterCasePartsSeriesOnlyWhereBothLie(t *testing.T) {
	enterFolder(t, "TS_A.mrc TS_A.rawtlt ts_a.mrc ts_a.tlt ts_a.xf")
	if len(list(".").stacks) < 2 {
		t.Skip("this file system ignores case")
	}
	if got, _ := Find("TS_A.mrc"); !reflect.DeepEqual(got, Files{Stack: "TS_A.mrc", Angles: []string{"TS_A.rawtlt"}}) {
		t.Errorf("got %+v", got)
	}
	if got := pathsOf(Survey("."), Series); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestSurveyGivesEachFileItsRole(t *testing.T) {
	for _, roles := range []map[Role]string{
		{Series: "TS_02_ctf.mrc grid2_vol_03.mrc", NoAngles: "TS_04.st", -1: "TS_02_ctf.tlt grid2_vol_03.tlt"},
		{
			Series: "TS.mrc", Part: "TS_3dfind_ali.mrc TS_allviews0.mrc TS_orig.mrc TS_xray.mrc",
			Other: "TS.rec TS_rec.mrc", -1: "TS.tlt TS_allviews0.rawtlt",
		},
		{Series: "P.mrc", Part: "P_EVN.mrc P_Imod/P_st.mrc P_ODD.mrc", Other: "P_CTF.mrc", -1: "P.aln P_Imod/P_st.tlt P_Imod/P_st.xf"},
		{Series: "P_Imod/P_st.mrc", Part: "P.mrc", -1: "P.rawtlt P_Imod/P_st.tlt P_Imod/P_st.xf"},
		{
			Halves: "even/volume_10.00Apx.mrc", Part: "odd/volume_10.00Apx.mrc volume_10.00Apx.mrc",
			Other: "ctf/volume_10.00Apx.mrc even/volume_4.00Apx.mrc odd/volume_4.00Apx.mrc",
		},
	} {
		enterFolder(t, strings.Join(slices.Collect(maps.Values(roles)), " "))
		entries := Survey(".")
		for role := range Other + 1 {
			if got := filepath.ToSlash(strings.Join(pathsOf(entries, role), " ")); got != roles[role] {
				t.Errorf("role %d: got %q, want %q", role, got, roles[role])
			}
		}
	}
}

func TestOtherHalf(t *testing.T) {
	for _, pair := range [][2]string{
		{"odd/tomo_even_frames.rec", "odd/tomo_odd_frames.rec"}, {"P_EVN_Vol.mrc", "P_ODD_Vol.mrc"},
		{"run_half1.mrc", "run_half2.mrc"}, {"Even.mrc", "Odd.mrc"},
	} {
		for i, name := range pair {
			if partners, isEven := otherHalf(name); !slices.Contains(partners, pair[1-i]) || isEven != (i == 0) {
				t.Errorf("%s: got %v, %t", name, partners, isEven)
			}
		}
	}
	for _, name := range []string{"seventy.mrc", "todd.mrc", "half12.mrc"} {
		if partners, _ := otherHalf(name); partners != nil {
			t.Errorf("%s: got %v", name, partners)
		}
	}
}

func TestAPaintedMaskIsNoSeriesThatLacksItsAngles(t *testing.T) {
	folder := t.TempDir()
	err := mrcio.Write(filepath.Join(folder, "TS.unwedge.mask.mrc"), mrcio.NewVolume(8, 8, 3), "Unwedge 1.0: a mask of where to train")
	if entries := Survey(folder); err != nil || len(entries) != 1 || entries[0].Role != Other {
		t.Errorf("got %+v (%v)", entries, err)
	}
}
