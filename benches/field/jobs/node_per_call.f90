! A solver reads the coordinates of its mesh one node at a time. The cure reads them all in one call.
program mesh_reader
  use hdf5
  use h5lt
  implicit none
  integer(hsize_t), parameter :: nodes = 1200000, one_node(2) = [3, 1]
  real(8), allocatable :: coordinates(:, :)
  character(16) :: form
  integer(hid_t) :: file
  integer :: status

  allocate (coordinates(3, nodes))
  call get_command_argument(1, form)
  call h5open_f(status)
  select case (form)
  case ('make')
    call make()
  case ('run', 'cured')
    call h5fopen_f('mesh.h5', H5F_ACC_RDONLY_F, file, status)
    if (status /= 0) error stop 'mesh.h5 cannot be opened'
    if (form == 'run') then
      call read_each_node()
    else
      call h5ltread_dataset_double_f(file, 'coordinates', coordinates, shape(coordinates, hsize_t), status)
    end if
    print '(f0.2)', sum(coordinates)
  case default
    error stop 'usage: node_per_call make|run|cured'
  end select
  call h5fclose_f(file, status)
  call h5close_f(status)

contains

  subroutine make()
    integer(hsize_t) :: node

    do node = 1, nodes
      coordinates(:, node) = [mod(node, 100_hsize_t), mod(node/100, 100_hsize_t), node/10000]*0.25d0
    end do
    call h5fcreate_f('mesh.h5', H5F_ACC_TRUNC_F, file, status)
    call h5ltmake_dataset_double_f(file, 'coordinates', 2, shape(coordinates, hsize_t), coordinates, status)
  end subroutine

  subroutine read_each_node()
    integer(hid_t) :: dataset, disk, memory
    integer(hsize_t) :: node
    real(8) :: point(3)

    call h5dopen_f(file, 'coordinates', dataset, status)
    call h5dget_space_f(dataset, disk, status)
    call h5screate_simple_f(2, one_node, memory, status)
    do node = 1, nodes
      call h5sselect_hyperslab_f(disk, H5S_SELECT_SET_F, [0_hsize_t, node - 1], one_node, status)
      call h5dread_f(dataset, H5T_NATIVE_DOUBLE, point, one_node, status, memory, disk) ! This is the planted line.
      coordinates(:, node) = point
    end do
    call h5sclose_f(memory, status)
    call h5sclose_f(disk, status)
    call h5dclose_f(dataset, status)
  end subroutine

end program
