// Package lists has the few operations on slices that the standard library lacks.
package lists

import "slices"

// Map converts each item. The result is never nil, so its JSON is a list.
func Map[T, R any](list []T, convert func(T) R) []R {
	converted := make([]R, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// Filter copies the items that are wanted. The result is nil only if list is.
func Filter[T any](list []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !wanted(item) })
}

// Count counts the items that are wanted.
func Count[T any](list []T, wanted func(T) bool) (count int) {
	for _, item := range list {
		if wanted(item) {
			count++
		}
	}
	return count
}

// Find gives the first item that is wanted, or the zero value.
func Find[T any](list []T, wanted func(T) bool) (T, bool) {
	at := slices.IndexFunc(list, wanted)
	return At(list, at), at >= 0
}

// At is the zero value for an index that the list does not have.
func At[T any](list []T, index int) (item T) {
	if index >= 0 && index < len(list) {
		return list[index]
	}
	return item
}

// Pick copies the items at the indexes. The result is nil if there are no items or no indexes.
func Pick[T any](list []T, indexes []int) []T {
	if len(list) == 0 || len(indexes) == 0 {
		return nil
	}
	return Map(indexes, func(i int) T { return list[i] })
}

// First is the first few items, or all if there are no more.
func First[T any](list []T, most int) []T { return list[:min(len(list), most)] }

// AppendNew appends the items that the list does not have yet.
func AppendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
