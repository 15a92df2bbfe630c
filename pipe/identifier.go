package pipe

import "regexp"

var identifierName = regexp.MustCompile(`(?:(?i:(?:^|[\W_])(?:id|uid|uuid|name|key|code|label|tag|serial|designator|` +
	`version|hash|tracklet|object|satellite|station|sensor|site))|[a-z]I[dD])[_ ]?\d*$|(?i:(?:^|\.)id[_ ])`)

// IsIdentifier tells whether a column's name says that it holds identifiers, such as 7.10 or 12E3, whose spelling
// counts even where they look like numbers.
func IsIdentifier(name string) bool { return identifierName.MatchString(name) }
