package input

import "orbpipe/pipe"

// Chain is what a source that keeps a state needs to know of the stages after it.
type Chain struct {
	// Text describes the stages, with only the options that can affect what they remember. It holds no password.
	Text string
	// Remembers says that some stage's results depend on earlier files.
	Remembers bool
	// Stores says that some stage keeps a database.
	Stores bool
	// Outputs are the files, folders and URLs that get the results.
	Outputs   []string
	Replacers []pipe.Replacer
}
