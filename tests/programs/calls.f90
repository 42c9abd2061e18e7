! Reads the grid that calls.c makes, through the high-level library.
program calls
  use hdf5
  use h5lt
  implicit none
  integer(hid_t) :: file
  integer :: error
  integer, allocatable :: grid(:, :)

  allocate (grid(2048, 2048))
  call h5open_f(error)
  call h5fopen_f('data.h5', H5F_ACC_RDONLY_F, file, error)
  call h5ltread_dataset_int_f(file, 'grid', grid, [2048_hsize_t, 2048_hsize_t], error) ! The planted line.
  if (error /= 0) error stop
  call h5fclose_f(file, error)
end program
