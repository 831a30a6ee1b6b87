// Package model holds the words that every other package shares: products, kinds of link,
// collective calls, quantities with their units, and the costs that turn a schedule into a time.
package model
