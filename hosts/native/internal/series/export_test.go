package series

// SetBatchCells lets a small table need many batches and parts.
func (f *Fleet) SetBatchCells(cells int) { f.batchCells = cells }
