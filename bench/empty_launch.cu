// The floor under any cell: a process that creates a context and launches one empty kernel.
__global__ void empty() {}

int main() {
  empty<<<1, 1>>>();
  return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
