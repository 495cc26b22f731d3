package array

// Names are what a table in text says about its rows and columns.
type Names struct {
	Columns []Column
	// Rows has a name for each row. It is nil if they have none, or too many different ones to be those of a matrix.
	Rows []string

	Commented bool // the header is a comment, which may be mere prose
	Pairs     bool // each row is named by two names from one list
	Embedding bool // the file is in word2vec's format
}

// A Column is a column of numbers.
type Column struct {
	Name   string // "" without a header
	Number int    // in the file, from 1
	Empty  bool   // none of its cells has any text
}

// Headings returns the names of the columns, or nil if they have none.
func (n *Names) Headings() []string {
	headings, named := make([]string, len(n.Columns)), false
	for j, c := range n.Columns {
		headings[j], named = c.Name, named || c.Name != ""
	}
	if !named {
		return nil
	}
	return headings
}
