package com.example.sales;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.warpfold.Warpfold;
import dev.warpfold.arrow.ArrowImport;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.junit.jupiter.api.Test;

class ModulePathTest {
  @Test
  void theJarsAreNamedModules() {
    assertEquals("dev.warpfold", Warpfold.class.getModule().getName());
    assertEquals("dev.warpfold.arrow", ArrowImport.class.getModule().getName());
  }

  @Test
  void sumsAnArrowBatch() {
    try (RootAllocator allocator = new RootAllocator();
        VectorSchemaRoot batch = VectorSchemaRoot.of(
            new IntVector("shop", allocator), new IntVector("items", allocator))) {
      for (int row = 0; row < 5; row++) {
        ((IntVector) batch.getVector("shop")).setSafe(row, row % 2);
        ((IntVector) batch.getVector("items")).setSafe(row, row);
      }
      batch.setRowCount(5);
      assertArrayEquals(new long[] {6, 4}, Sales.totals(batch));
    }
  }
}
