package catalog

import (
	"fmt"
	"strings"
)

// absentError says that a set's files could be neither found nor downloaded, and how to supply them.
type absentError struct {
	origin   origin
	files    []officialFile // those not found
	searched []string
	refused  []string // wrong copies of them, each with its fault
	cause    error    // of the failed download
}

func (e *absentError) Unwrap() error { return e.cause }

func (e *absentError) Error() string {
	var text strings.Builder
	list := func(heading string, items ...string) {
		if len(items) > 0 {
			fmt.Fprintf(&text, "\n%s\n  %s", heading, strings.Join(items, "\n  "))
		}
	}
	names := make([]string, len(e.files))
	for i, f := range e.files {
		names[i] = f.published()
	}
	place := fmt.Sprintf("a folder named in %s, or its subfolder %s", dataVariable, e.origin.folder)
	if dir, err := e.origin.cache(); err == nil {
		place = fmt.Sprintf("%s, or in %s", dir, place)
	}

	text.WriteString("its files are not all on this machine, and could not be downloaded.")
	list("These are not true copies:", e.refused...)
	if e.files[0].decoded != "" {
		list("Put these files, gzipped or not, in "+place+":", names...)
	} else {
		list("Put these files, as they are published, in "+place+":", names...)
		text.WriteString("\nFiles that are unpacked, or only a part of the set, are a source of their own: " +
			"datasets.File{Path: folder}.")
	}
	list("They are published at:", e.origin.mirrors...)
	if e.origin.debian != "" {
		list("On Debian or Ubuntu, this installs them:", "apt install "+e.origin.debian)
	}
	list("Folders searched:", e.searched...)
	list("The download failed:", strings.Split(e.cause.Error(), "\n")...)
	return text.String()
}
