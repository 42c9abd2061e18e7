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
  if (command_argument_count() > 0) call read_in_a_loop()
  call h5ltread_dataset_int_f(file, 'grid', grid, [2048_hsize_t, 2048_hsize_t], error) ! The planted line.
  if (error /= 0) error stop
  call h5fclose_f(file, error)
contains
  subroutine read_in_a_loop()
    integer(hid_t) :: dataset
    integer(hsize_t), parameter :: lengths(2) = [2048, 2048]
    integer :: pass
    integer, save :: values(2048, 2048)

    call h5dopen_f(file, 'grid', dataset, error)
    do pass = 1, 3
      call h5dread_f(dataset, H5T_NATIVE_INTEGER, values, lengths, error) ! Not the last line of its loop.
      print *, values(pass, 1)
    end do
  end subroutine
end program
