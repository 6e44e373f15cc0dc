package series

// SetBatchCells lets a small table need many batches and parts.
func (f *Fleet) SetBatchCells(cells int) { f.batchCells, f.partCells = cells, cells }

// CountAsLarge lets a small fleet be counted only as far as it is read.
func (s *Source) CountAsLarge() { s.countedAtOnce = 0 }
