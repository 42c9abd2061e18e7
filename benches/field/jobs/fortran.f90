! A simulation reopens its output at each step, to add a group of fields. The cure keeps the file open.
program simulation
  use hdf5
  use h5lt
  implicit none
  character(16) :: form
  integer :: status

  call get_command_argument(1, form)
  call h5open_f(status)
  select case (form)
  case ('make') ! The job has no input.
  case ('run', 'cured')
    call run(reopens=form == 'run')
  case default
    error stop 'usage: fortran make|run|cured'
  end select
  call h5close_f(status)

contains

  subroutine run(reopens)
    logical, intent(in) :: reopens
    integer(hid_t) :: file
    integer :: step

    call h5fcreate_f('out.h5', H5F_ACC_TRUNC_F, file, status)
    do step = 1, 3000
      if (reopens) then
        call h5fclose_f(file, status)
        call h5fopen_f('out.h5', H5F_ACC_RDWR_F, file, status)
      end if
      call write_step(file, step)
    end do
    call h5fclose_f(file, status)
    if (status /= 0) error stop 'out.h5 was not written'
  end subroutine

  subroutine write_step(file, step)
    integer(hid_t), intent(in) :: file
    integer, intent(in) :: step
    integer(hid_t) :: group
    integer :: field
    real(8) :: values(16, 16)
    character(16) :: name

    write (name, '(a,i6.6)') 'step_', step
    call h5gcreate_f(file, trim(name), group, status)
    do field = 1, 6
      values = step + field*0.1d0
      write (name, '(a,i1)') 'field', field
      call h5ltmake_dataset_double_f(group, trim(name), 2, shape(values, hsize_t), values, status)
      call h5ltset_attribute_string_f(group, trim(name), 'units', 'm/s', status)
    end do
    call h5gclose_f(group, status)
  end subroutine

end program
