// Package query holds the commands of the query engine: query, run, explain, serve and the relational operators.
package query
