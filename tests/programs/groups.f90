! Makes groups with HDF5's Fortran interface, and prints the chunk cache's size. Usage: groups FILE
program groups
  use hdf5
  use tuned_cache
  implicit none
  integer(hid_t) :: list, file, group
  integer(size_t) :: nslots, nbytes
  integer :: status, i, unused
  real :: w0
  character(64) :: path, name
  call get_command_argument(1, path)
  call h5open_f(status)
  call h5pcreate_f(H5P_FILE_ACCESS_F, list, status)
  call set_tuned_cache(list, path, status)
  if (status /= 0) stop 1
  call h5fcreate_f(trim(path), H5F_ACC_TRUNC_F, file, status, access_prp=list)
  do i = 1, 500
    write (name, '(i0)') i
    call h5gcreate_f(file, trim(name), group, status)
    call h5gclose_f(group, status)
  end do
  call h5pget_cache_f(list, unused, nslots, nbytes, w0, status)
  print '(i0)', nbytes
  call h5fclose_f(file, status)
  if (status /= 0) stop 1
end program
