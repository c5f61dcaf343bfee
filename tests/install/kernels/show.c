#include <as_text.h>
#include <stdio.h>

int number_on_host(void);
int number_on_gpu(void);

int main(void) {
  const int on_gpu = number_on_gpu();
  printf("%s\nthe host has %d\n", number_ptx, number_on_host());
  if (on_gpu == 0) {
    puts("there is no GPU");
  } else {
    printf("the GPU has %d\n", on_gpu);
  }
  return 0;
}
