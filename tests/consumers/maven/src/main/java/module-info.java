module com.example.sales {
  requires dev.warpfold;
  requires dev.warpfold.arrow;
  requires org.apache.arrow.c;
  requires org.apache.arrow.memory.core;
  requires org.apache.arrow.memory.unsafe;
  requires org.apache.arrow.vector;
}
